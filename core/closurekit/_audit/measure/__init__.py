"""What is measured of a model, row by row and across a grid."""
