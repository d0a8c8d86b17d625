"""Room types, cameras, boxes, drawing, fitting and metrics."""
