"""Files, journals, locks, progress and executors."""
