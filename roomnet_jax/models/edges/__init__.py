"""Trains the edge finder, which `fitting.edges` runs."""
