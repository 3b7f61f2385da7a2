"""The files that a new workspace starts with."""

from pathlib import Path

BUILT_IN_STRATEGIES = ("momentum", "cross_sectional_momentum", "mean_reversion", "breakout", "markov")
# The `min_symbols` of those that need more than one. They are known here so that `rdco init` runs no strategy code.
MIN_SYMBOLS = {"cross_sectional_momentum": 4}
TEMPLATES = Path(__file__).with_name("templates")


def template(name: str) -> Path:
    """A file that every new workspace gets. In a checkout these lie at the root, and in a wheel under `templates`."""
    return (TEMPLATES if (TEMPLATES / "strategies").is_dir() else Path(__file__).parents[2]) / name


def example_files() -> dict[str, Path]:
    """The published strategies that `rdco new --from` copies, by name. A new workspace gets none of them."""
    return {path.stem: path for path in sorted(template("strategies/examples").glob("*.py"))}
