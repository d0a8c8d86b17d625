"""The closer look that an edit needs: a small network that moves each material's outline onto the photo's own."""
