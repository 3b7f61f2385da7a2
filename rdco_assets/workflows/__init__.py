"""The use cases. A workflow reads the workspace's state once, calls the pure packages, and commits."""
