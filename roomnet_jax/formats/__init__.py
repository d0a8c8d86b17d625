"""The files that users bring and get."""
