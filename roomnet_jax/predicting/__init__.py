"""Photo, evidence, fit, confidence, result."""
