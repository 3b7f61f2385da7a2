"""Nets the mandates' legs to one order for each symbol, and divides a fill back among them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from rdco_assets.core.errors import RefusedError
from rdco_assets.engine.fills import BUY, SELL, limit_price
from rdco_assets.execution.orders import Order, OrderReport, Side, is_placeable
from rdco_assets.sizing.book import SHARE_TOLERANCE, Leg, apportion, shares


@dataclass(frozen=True)
class Fill:
    """One mandate's part of a trade: shares, negative for a sale. A `cross` is between mandates, at no cost."""

    day: date
    mandate: str
    symbol: str
    quantity: float
    price: float
    fee: float
    kind: Literal["order", "cross", "delisting"]


def by_symbol(legs: Iterable[Leg]) -> dict[str, list[Leg]]:
    groups = defaultdict(list)
    for leg in legs:
        groups[leg.symbol].append(leg)
    return dict(groups)


def net_orders(book_id: str, day: date, offsets: Mapping[Leg, float], followed: Collection[str]) -> tuple[Order, ...]:
    """The legs' orders, sales first. Each takes the most marketable of the offsets that its side's legs ask for."""
    orders = []
    for symbol, group in by_symbol(offsets).items():
        net = shares(sum(leg.quantity for leg in group))
        side: Side = "buy" if net > 0 else "sell"
        same_side = [leg for leg in group if leg.quantity * net > 0]
        limit = limit_price(
            BUY if net > 0 else SELL, group[0].price, max(map(offsets.__getitem__, same_side), default=0)
        )
        if net and is_placeable(side, abs(net), limit):
            contingent = net > 0 and any(leg.mandate in followed for leg in same_side)
            orders.append(replace(Order.of(book_id, day, symbol, side, abs(net), limit), contingent=contingent))
    return tuple(sorted(orders, key=lambda order: (order.side == "buy", order.symbol)))


def allocate(legs: Sequence[Leg], report: OrderReport | None, day: date) -> list[Fill]:
    """One symbol's fills. Opposite legs cross whatever became of the order, and the rest share its fill pro rata."""
    buys, sells = [leg for leg in legs if leg.quantity > 0], [leg for leg in legs if leg.quantity < 0]
    bought, sold = shares(sum(leg.quantity for leg in buys)), shares(-sum(leg.quantity for leg in sells))
    larger, smaller, sign = (buys, sells, 1) if bought > sold else (sells, buys, -1)
    crossed = apportion(min(bought, sold), [abs(leg.quantity) for leg in larger])
    crosses = [(leg, leg.quantity) for leg in smaller] + [
        (leg, sign * q) for leg, q in zip(larger, crossed, strict=True)
    ]
    fills = [Fill(day, leg.mandate, leg.symbol, q, leg.price, 0.0, "cross") for leg, q in crosses if q]
    if report is None or not report.filled_quantity:
        return fills

    filled, price = report.filled_quantity, report.filled_price
    if price is None or not 0 < filled <= abs(bought - sold) + SHARE_TOLERANCE:
        raise RefusedError(f"The broker's fill of {report.client_id} does not fit the order. Check it at the broker.")
    pieces = apportion(filled, [abs(leg.quantity) - done for leg, done in zip(larger, crossed, strict=True)])
    return fills + [
        Fill(day, leg.mandate, leg.symbol, sign * piece, price, report.fee * piece / filled, "order")
        for leg, piece in zip(larger, pieces, strict=True)
        if piece
    ]
