"""For plugin authors: conformance checks and scaffolds."""
