"""A room as a picture, a plan, a 3D model or polygons."""
