"""Seals blocks of dates or of symbols, and reseals by the calendar."""
