"""Registers conviction theses, records their anchors, and validates them."""
