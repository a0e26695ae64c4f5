"""The product's verbs. This is the only layer that resolves plugin names."""
