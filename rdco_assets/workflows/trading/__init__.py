"""Paper trading: the owner's decisions, and the daily round of signals, settlement, plan, orders and drift."""
