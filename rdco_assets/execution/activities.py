"""Cash that a broker moves without a trade: which of it the book lacks, and whose it is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import accumulate

from rdco_assets.execution.broker import Activity
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.reconciliation import CASH_TOLERANCE
from rdco_assets.sizing.book import Book

# How late a broker may list or correct an activity.
LOOKBACK = timedelta(days=30)

# By session and mandate, the dollars of trades on which that session's fees fall.
FeeBases = dict[date, dict[str, float]]


def unbooked(listed: Iterable[Activity], booked: Iterable[Activity] | None) -> list[Activity]:
    """The listed activities, each less what has been booked of it. With no record of what has, there are none."""
    if booked is None:
        return []
    known = {activity.id: activity.amount for activity in booked}
    rests = (activity.but(amount=activity.amount - known.get(activity.id, 0.0)) for activity in listed)
    return [rest for rest in rests if rest.amount]


def with_booked(
    booked: Iterable[Activity], listed: Sequence[Activity], taken: Iterable[Activity], since: date
) -> tuple[Activity, ...]:
    """The record once `taken` are booked, without those from before `since` that are no longer listed."""
    now = {activity.id: activity for activity in listed}
    kept = {activity.id: activity for activity in booked if activity.id in now or activity.day >= since}
    return tuple((kept | {activity.id: now[activity.id] for activity in taken}).values())


def already_in_cash(listed: Sequence[Activity], gap: float) -> tuple[Activity, ...]:
    """For a book with no record yet: all but the newest activities that explain the broker's cash less the book's."""
    sums = accumulate((activity.amount for activity in reversed(listed)), initial=0.0)
    miss, lacking = min((round(abs(gap - total), 2), count) for count, total in enumerate(sums))
    return tuple(listed[: len(listed) - lacking] if miss <= CASH_TOLERANCE else listed)


def fee_bases(fills: Iterable[Fill]) -> FeeBases:
    """Regulatory fees are on sales, but for a cent or so. Purchases count only in a session with no sale."""
    sessions = defaultdict(list)
    for fill in fills:
        if fill.kind == "order":
            sessions[fill.day].append(fill)
    bases: FeeBases = {}
    for day, trades in sessions.items():
        own = bases[day] = {}
        for fill in [fill for fill in trades if fill.quantity < 0] or trades:
            own[fill.mandate] = own.get(fill.mandate, 0.0) + abs(fill.quantity) * fill.price
    return bases


def divided(activity: Activity, book: Book, bases: FeeBases) -> dict[str, float]:
    """Each mandate's dollars: by its shares of the symbol, or by its trades that day. Empty if it is no mandate's."""
    parts: Mapping[str, float] = {}
    if activity.symbol:
        parts = {held.mandate: held.quantity for held in book.holdings if held.symbol == activity.symbol and held.lots}
    elif activity.kind == "fee":
        parts = bases.get(activity.day, {})
    return {mandate: activity.amount * part / sum(parts.values()) for mandate, part in parts.items() if part}
