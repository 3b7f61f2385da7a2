"""The plugin contract, its loader, indicators, null tests and the lookahead check."""
