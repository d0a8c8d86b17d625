"""The empty room: its outline, ceiling, doors, windows, stairs and trim."""
