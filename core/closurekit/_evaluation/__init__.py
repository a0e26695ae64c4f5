"""Scoring a whole run of codes: `eval`, `bench`, `compare` and `failures`."""
