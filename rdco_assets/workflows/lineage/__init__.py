"""What each asset depends on, its version now, and the versions that it was computed from. It needs no Dagster."""
