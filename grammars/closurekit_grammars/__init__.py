"""One Lark grammar per format, and the expression grammar that they share."""
