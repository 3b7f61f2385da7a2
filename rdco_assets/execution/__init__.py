"""Orders, brokers and reconciliation."""
