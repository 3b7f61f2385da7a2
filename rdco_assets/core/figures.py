"""Spells figures for a reader. One that could not be computed is "n/a"."""

# With fewer fills than this, a Sharpe ratio is shown without decimals.
FEW_FILLS = 10


def spell(figure: float | None, decimals: int = 2) -> str:
    return "n/a" if figure is None else f"{figure:z.{decimals}f}"


def spell_percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:z.1%}"


def spell_sharpe(sharpe: float | None, fills: int) -> str:
    return spell(sharpe, 0 if fills < FEW_FILLS else 2)


def spell_probability(probability: float | None) -> str:
    """Three decimals, cut and not rounded, so that a figure under a threshold never prints as the threshold."""
    return "n/a" if probability is None else f"{int(probability * 1000) / 1000:.3f}"
