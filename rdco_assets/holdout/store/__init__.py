"""The encrypted vault and what it holds: imported series, lists, frozen blocks and scores."""
