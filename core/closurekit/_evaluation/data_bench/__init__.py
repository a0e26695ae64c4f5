"""`bench --data`: what one file of data costs in each format, and its report."""
