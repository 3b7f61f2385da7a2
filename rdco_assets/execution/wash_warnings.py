"""Warns before a purchase that would make a recent loss a wash sale."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from rdco_assets.execution.orders import rounded_quantity

WINDOW = timedelta(days=30)


@dataclass(frozen=True)
class LossSale:
    """`loss` is in dollars, for all the shares, and positive."""

    sold_on: date
    quantity: float
    loss: float


@dataclass(frozen=True)
class Purchase:
    bought_on: date
    quantity: float


@dataclass(frozen=True)
class WashWarning:
    """`clear_on` is the first day on which a purchase would wash none of the losses."""

    symbol: str
    shares: float
    disallowed: float
    clear_on: date

    @property
    def sentence(self) -> str:
        return (
            f"Buying {self.symbol} would be a wash sale: up to ${self.disallowed:,.2f} of a recent loss would move "
            f"into the new shares' basis instead of being deducted. A purchase on or after {self.clear_on} would not."
        )


def wash_warning(
    symbol: str, planned: Purchase, sales: Iterable[LossSale], earlier: Iterable[Purchase] = ()
) -> WashWarning | None:
    """What `planned` would disallow of the symbol's losses in the 30 calendar days up to it, if anything.

    Shares are matched one for one, the earliest loss first, after the `earlier` purchases have taken theirs. Those
    made before a sale are not matched to it, so the figure is an upper bound.
    """
    losses = sorted((sale for sale in sales if sale.loss > 0 and sale.quantity > 0), key=lambda sale: sale.sold_on)
    unmatched = [sale.quantity for sale in losses]

    def within_reach(purchase: Purchase) -> list[int]:
        return [
            index
            for index, sale in enumerate(losses)
            if rounded_quantity(unmatched[index]) and sale.sold_on <= purchase.bought_on <= sale.sold_on + WINDOW
        ]

    def match(purchase: Purchase) -> tuple[float, float]:
        shares = dollars = 0.0
        for index in within_reach(purchase):
            taken = min(purchase.quantity - shares, unmatched[index])
            unmatched[index] -= taken
            shares += taken
            dollars += losses[index].loss * taken / losses[index].quantity
        return shares, dollars

    for purchase in sorted(earlier, key=lambda purchase: purchase.bought_on):
        match(purchase)
    exposed = within_reach(planned)
    shares, dollars = match(planned)
    if shares <= 0:
        return None
    return WashWarning(symbol, shares, dollars, losses[exposed[-1]].sold_on + WINDOW + timedelta(days=1))
