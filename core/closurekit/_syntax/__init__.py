"""Lark parsing, expressions, positions and diagnostics."""
