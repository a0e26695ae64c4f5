"""One code's way from text to facts and back, given a format object."""
