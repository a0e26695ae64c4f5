"""What a format, tokenizer, encoder, game and intervention must offer."""
