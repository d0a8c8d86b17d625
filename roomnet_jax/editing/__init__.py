"""Repainting, flooring and furnishing a photo."""
