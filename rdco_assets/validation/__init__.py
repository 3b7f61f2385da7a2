"""Statistics, the gates and the verdict rule."""
