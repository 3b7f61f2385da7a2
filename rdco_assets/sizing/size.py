"""A position's normal size, before adds, overlays and caps."""

import math

from rdco_assets.sizing.book import Bound, Mandate
from rdco_assets.sizing.settings import MOST_RISK, SizingSettings
from rdco_assets.sizing.view import Quote


def normal_size(
    mandate: Mandate, weight: float, quote: Quote, capital: float, equity: float, settings: SizingSettings
) -> tuple[float, Bound]:
    """The least of these in dollars, and which it was. `capital` is the mandate's part of `equity`.

    weight      weight * capital
    volatility  weight * capital * target / volatility
    risk        risk * equity / (stop distance / price), where earned Kelly raises `risk` to its ceiling
    kelly       fraction * Kelly multiple * weight * equity
    """
    risk = settings.risk if mandate.kelly is None else MOST_RISK
    sizes: list[tuple[float, Bound]] = [
        (weight * capital, "weight"),
        (weight * capital * settings.volatility_target / quote.volatility, "volatility"),
        (risk * equity * quote.price / (settings.stop_atrs * quote.atr), "risk"),
        (kelly_size(mandate, weight, equity, settings), "kelly"),
    ]
    return min(sizes, key=lambda size: size[0])


def kelly_size(mandate: Mandate, weight: float, equity: float, settings: SizingSettings) -> float:
    """The dollars that no purchase of a mandate with earned Kelly may pass, adds included."""
    return math.inf if mandate.kelly is None else settings.kelly_fraction * mandate.kelly * weight * equity
