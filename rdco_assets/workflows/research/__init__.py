"""Takes a strategy from a draft, through the plan and the sweep, to the gates."""
