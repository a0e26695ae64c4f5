"""Ratios, allowances and the area under a budget curve."""
