"""The edge finder, which settles a fitted box on the photo's own edges."""
