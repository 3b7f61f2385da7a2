"""rdco."""
