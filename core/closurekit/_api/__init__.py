"""Python calls that join a service to its report."""
