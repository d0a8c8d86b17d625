"""Rooms that the project draws itself."""
