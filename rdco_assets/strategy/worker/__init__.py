"""The process in which all strategy code runs, and what confines it."""
