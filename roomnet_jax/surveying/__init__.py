"""A whole room from a 360° panorama, or from photos taken while turning."""
