"""The book, the size of each position, the sleeves' rules and the caps."""
