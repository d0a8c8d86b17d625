"""TFDS builders, and the way from their examples to training batches."""
