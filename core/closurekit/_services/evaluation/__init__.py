"""Scoring a whole run of codes, storing it, and reading it back."""
