"""A TFDS builder for each data set."""
