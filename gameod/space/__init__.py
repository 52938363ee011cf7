"""Integer geometry and the cell grid."""
