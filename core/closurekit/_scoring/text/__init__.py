"""Free text: asking a reader for its facts, and what can be said of it with no reader."""
