"""Scores of predictions on a labelled split."""
