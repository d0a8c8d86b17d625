"""Training the edits' refiner."""
