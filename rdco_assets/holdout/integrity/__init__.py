"""Checks the ledger, the vault and the access log against each other, and recovers from a loss."""
