"""Decides whether a block can answer a submission, charges for it, and scores it."""
