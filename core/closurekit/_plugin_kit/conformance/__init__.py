"""The conformance kit: one named check for each promise that a plugin makes."""
