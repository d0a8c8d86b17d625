"""The files that users get and bring: what they are called, and how they are read."""
