"""Fitting a LoRA translator. Only `plan` and `lessons` can be imported without the `train` extra."""
