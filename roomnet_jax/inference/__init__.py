"""From a photo to a result."""
