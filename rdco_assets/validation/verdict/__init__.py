"""The holdout's rule for PASS or FAIL, and the blacklist that follows a FAIL."""
