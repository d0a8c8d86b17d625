"""What is trained: a model with its loss, batches, validation and export."""
