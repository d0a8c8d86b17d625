"""The result for one photo: measuring it, and the files that it is written to."""
