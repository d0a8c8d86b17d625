"""What stands, hangs and shines in a room."""
