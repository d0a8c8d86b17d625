"""Furnished rooms, drawn at random and path traced, with exact labels. Lengths are in metres, and y is up."""
