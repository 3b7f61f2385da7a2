"""Makes, checks, copies and mends a workspace."""
