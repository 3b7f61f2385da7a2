"""A second opinion on backtests that another tool made, from their returns alone."""
