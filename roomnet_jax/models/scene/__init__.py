"""The network that ships: one pass gives the empty room, what is visible in it, and the camera."""
