"""The ledger's rows, and the state that follows from them."""
