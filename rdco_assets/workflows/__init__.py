"""One module for each use case. A workflow reads, calls the pure packages, and commits."""
