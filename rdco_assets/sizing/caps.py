"""Cuts managed purchases to fit the caps. Those that share a cap give way in proportion, whatever their order."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rdco_assets.sizing.book import Bound, Holding, Mandate
from rdco_assets.sizing.limits import Usage
from rdco_assets.sizing.size import kelly_size


@dataclass(eq=False)
class Purchase:
    """Shares wanted at `price`, the most that they can cost. `cap` is the last one that cut them."""

    holding: Holding
    mandate: Mandate
    price: float
    bought: float
    crossed: float = 0.0
    """The part that another mandate is selling, which changes neither the account's position nor its cash."""

    cap: Bound | None = None


def fit_to_caps(
    purchases: Sequence[Purchase],
    offered: Mapping[str, float],
    usage: Usage,
    cash: Mapping[str | None, float],
    markup: float,
) -> None:
    """Cuts `purchases` in place. `offered` are the shares being sold, which free no room until they are.

    `cash` is as `capital.spendable` gives it, net of costs. `markup` is a purchase's price over the close.
    """
    day, settings = usage.day, usage.day.settings
    by_symbol = defaultdict(list)
    for purchase in purchases:
        by_symbol[purchase.holding.symbol].append(purchase)
        ceiling = kelly_size(purchase.mandate, purchase.holding.weight or 1.0, day.equity, settings)
        _share([purchase], ceiling - purchase.holding.quantity * purchase.price, "kelly")

    for symbol, rivals in by_symbol.items():
        wanted = sum(purchase.bought for purchase in rivals)
        if symbol in offered and wanted > 0:
            for purchase in rivals:
                purchase.crossed = purchase.bought * min(offered[symbol] / wanted, 1.0)
                purchase.bought -= purchase.crossed
        if symbol != day.view.gauges.benchmark:
            _share_scaled(rivals, settings.name_cap, usage.values[symbol] * markup, "name")

    for cluster in usage.clusters:
        rivals = [purchase for symbol in cluster for purchase in by_symbol.get(symbol, ())]
        used = sum(usage.values[symbol] for symbol in cluster) * markup
        _share_scaled(rivals, settings.cluster_cap, used, "cluster")

    for rivals, exposure in _by_exposure(purchases):
        room = max(settings.heat_cap * day.equity * exposure - usage.heat, 0.0)
        heat = sum(
            (purchase.bought + purchase.crossed) * usage.risk_per_share(purchase.holding, purchase.price)
            for purchase in rivals
        )
        for purchase in rivals:
            if heat > room and purchase.bought + purchase.crossed > 0:
                purchase.bought, purchase.crossed = purchase.bought * room / heat, purchase.crossed * room / heat
                purchase.cap = "heat" if exposure == 1 else "overlay"
    for owner, own_cash in cash.items():
        _share(
            [each for each in purchases if (each.mandate.id if each.mandate.id in cash else None) == owner],
            own_cash,
            "cash",
        )


def _by_exposure(rivals: Sequence[Purchase]) -> Iterator[tuple[list[Purchase], float]]:
    """Mandates under an overlay get only that share of a cap, or they would buy back what the overlay sold."""
    for exposure in sorted({purchase.mandate.exposure for purchase in rivals}):
        yield [purchase for purchase in rivals if purchase.mandate.exposure <= exposure], exposure


def _share_scaled(rivals: Sequence[Purchase], cap: float, used: float, bound: Bound) -> None:
    for scaled, exposure in _by_exposure(rivals):
        _share(scaled, cap * exposure - used, bound if exposure == 1 else "overlay")


def _share(rivals: Sequence[Purchase], room: float, bound: Bound) -> None:
    room = max(room, 0.0)
    wanted = sum(purchase.bought * purchase.price for purchase in rivals)
    if wanted > room:
        for purchase in rivals:
            if purchase.bought > 0:
                purchase.bought *= room / wanted
                purchase.cap = bound
