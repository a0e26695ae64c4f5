"""Equations, the exact solver, closure, agreement and explanation. Standard library only."""
