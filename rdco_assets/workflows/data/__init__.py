"""Imports and fetches market data, and reads TRAIN."""
