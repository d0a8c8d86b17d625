"""A user's own labelled folders, which are read as they stand."""
