"""Kinds of model that release 0.1.0 saved, and that nothing trains any more."""
