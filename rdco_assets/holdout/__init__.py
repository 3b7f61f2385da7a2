"""The vault, the blocks, the guard and the access log. No other package decrypts."""
