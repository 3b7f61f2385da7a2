"""Formulas over arrays of returns. They know nothing of trials."""
