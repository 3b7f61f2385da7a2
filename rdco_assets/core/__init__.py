"""Types, errors and ids that every other package uses."""
