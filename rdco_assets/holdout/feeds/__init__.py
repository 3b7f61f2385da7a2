"""The three ways in which prices leave the vault (TRAIN, the live feed, a view), and the log of accesses."""
