"""A room from one photo."""
