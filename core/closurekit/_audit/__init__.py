"""The NumPy engine that audits learned representations."""
