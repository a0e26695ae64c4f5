"""Free text in an evaluation: its readers, their controls, and the bounds on its recall."""
