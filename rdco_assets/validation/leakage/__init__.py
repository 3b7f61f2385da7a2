"""The leakage audit: what leaks, overfitting and selection each add to a small classifier's score."""
