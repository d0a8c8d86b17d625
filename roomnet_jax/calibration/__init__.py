"""Fits the confidence to validation rooms and to pictures of other things."""
