"""One folder for each network: its layers, its loss, its training task, and its trained model."""
