"""The DuckDB warehouse and the hash-chained ledger inside it."""
