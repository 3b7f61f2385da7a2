"""Decides what is worth an alert, and delivers it once."""
