"""Seals, submits and views, and holds the body of `holdout_job`."""
