"""How much of each cap the holdings use."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rdco_assets.sizing.book import Holding
from rdco_assets.sizing.clusters import CorrelationCluster, find_clusters
from rdco_assets.sizing.sleeves import Day


@dataclass(frozen=True)
class Limit:
    """In dollars. Cash `used` is what is invested, out of equity; drawdown `used` is the fall from the peak."""

    kind: Literal["heat", "name", "cluster", "cash", "drawdown"]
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
        """The fall to the stop. A holding without one counts where a first stop would lie, or whole with no ATR."""
        if holding.stop:
            return max(price - holding.stop.price, 0.0)
        quote = self.day.view.quote(holding.symbol)
        return price * min(self.day.settings.stop_atrs * quote.atr / quote.price, 1.0) if quote.atr >= 0 else price

    def limits(self, peak: float) -> tuple[Limit, ...]:
        settings, equity, values = self.day.settings, self.day.equity, self.values
        name_cap, cluster_cap = settings.name_cap_r * settings.r_dollars, settings.cluster_cap_r * settings.r_dollars
        names = sorted(symbol for cluster in self.clusters for symbol in cluster)
        shared = [cluster for cluster in self.clusters if len(cluster) > 1]
        return (
            Limit("drawdown", (), max(peak - equity, 0.0), settings.kill_drawdown * peak),
            Limit("heat", (), self.heat, settings.heat_cap * equity),
            Limit("cash", (), sum(values.values()), equity),
            *(Limit("cluster", cluster, sum(values[symbol] for symbol in cluster), cluster_cap) for cluster in shared),
            *(Limit("name", (symbol,), values[symbol], name_cap) for symbol in names),
        )
