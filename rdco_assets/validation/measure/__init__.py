"""Measures one trial against its benchmarks."""
