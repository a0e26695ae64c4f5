"""Arithmetic micro-worlds: their generator and their files."""
