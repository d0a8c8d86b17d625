"""Fits a camera and a box to evidence and to a photo's lines."""
