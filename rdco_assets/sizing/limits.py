"""How much of each cap the holdings use."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.sizing.book import Book, Holding
from rdco_assets.sizing.clusters import CorrelationCluster, find_clusters
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.sleeves import Day
from rdco_assets.sizing.view import View


@dataclass(frozen=True)
class Limit:
    """In dollars. Cash `used` is what is invested, out of equity; drawdown `used` is the fall from the peak."""

    kind: Literal["heat", "name", "cluster", "cash", "drawdown", "volatility"]
    symbols: tuple[str, ...]
    used: float
    cap: float


@dataclass(frozen=True, eq=False)
class Usage:
    """The holdings at today's prices, before any order fills. Each figure is worked out when it is first needed."""

    holdings: Sequence[Holding]
    day: Day

    @cached_property
    def values(self) -> dict[str, float]:
        """Dollars by symbol, with zero for one that is only wanted."""
        values: dict[str, float] = {}
        for holding in self.holdings:
            if holding.lots or holding.goal:
                value = holding.quantity * self.day.price(holding)
                values[holding.symbol] = values.get(holding.symbol, 0.0) + value
        return values

    @cached_property
    def clusters(self) -> list[CorrelationCluster]:
        return find_clusters(self.values, self.day.view, self.day.settings)

    @cached_property
    def heat(self) -> float:
        return sum(h.quantity * self.risk_per_share(h, self.day.price(h)) for h in self.holdings if h.lots)

    def risk_per_share(self, holding: Holding, price: float) -> float:
        """The fall to the stop, or without one to where a first stop would lie."""
        if holding.stop:
            return max(price - holding.stop.price, 0.0)
        return price * heat_per_dollar(holding.symbol, self.day.view, self.day.settings)

    def limits(self, book: Book) -> tuple[Limit, ...]:
        settings, equity, values, peak = self.day.settings, self.day.equity, self.values, book.peak
        name_cap, cluster_cap = settings.name_cap, settings.cluster_cap
        followed = [
            {held.symbol: held.value for held in self.holdings if held.mandate == mandate.id and held.lots}
            for mandate in book.mandates
            if mandate.following and not mandate.retired
        ]
        volatility = sum([dollar_volatility(held, self.day.view, settings) for held in followed])
        names = sorted(symbol for cluster in self.clusters for symbol in cluster)
        shared = [cluster for cluster in self.clusters if len(cluster) > 1]
        return (
            Limit("drawdown", (), max(peak - equity, 0.0), settings.kill_drawdown * peak),
            Limit("heat", (), self.heat, settings.heat_cap * equity),
            *[Limit("volatility", (), volatility, settings.volatility_target * equity)] * bool(followed),
            Limit("cash", (), sum(values.values()), equity),
            *(Limit("cluster", cluster, sum(values[symbol] for symbol in cluster), cluster_cap) for cluster in shared),
            *(Limit("name", (symbol,), values[symbol], name_cap) for symbol in names),
        )


def heat_per_dollar(symbol: str, view: View, settings: SizingSettings) -> float:
    """The share of its value that a holding would lose at a first stop. With no ATR it counts whole."""
    quote = view.quote(symbol)
    return min(settings.stop_atrs * quote.atr / quote.price, 1.0) if quote.atr >= 0 else 1.0


def dollar_volatility(values: Mapping[str, float], view: View, settings: SizingSettings) -> float:
    """The annual standard deviation that these dollars, by symbol, would have had over `volatility_bars`."""
    if not values or view.bar < 2:
        return 0.0
    returns = view.returns(list(values), settings.volatility_bars)
    returns[np.isnan(returns)] = 0.0
    profits = returns @ np.array(list(values.values()))
    profits -= np.add.reduce(profits) / len(profits)  # The steps of `std`, whose checks take longer than they do.
    return math.sqrt(np.add.reduce(profits * profits) / (len(profits) - 1)) * math.sqrt(BARS_PER_YEAR)
