"""Each holding's weight in its account, beside the weight that its mandate aims at."""

from dataclasses import dataclass

from rdco_assets.execution.account import Account
from rdco_assets.sizing.book import Book, Holding

WEIGHTS = (
    "Actual and target are shares of the account's equity. Signal is the strategy's weight in its own capital, before "
    "sizes and limits."
)


@dataclass(frozen=True)
class Position:
    """`actual` and `target` are shares of equity. Core shares that no rule trades have no `target`."""

    mandate: str
    symbol: str
    quantity: float
    price: float | None
    value: float
    actual: float
    target: float | None
    signal: float | None
    stop: float | None
    why: str


def positions(account: Account) -> list[Position]:
    """What is held or wanted, by mandate. A holding that is not planned yet has no `why`."""
    book, lines = account.book, {(line.mandate, line.symbol): line for line in account.lines}
    per_dollar, found = 1 / book.equity if book.equity > 0 else 0.0, []
    for holding in sorted(book.holdings, key=lambda holding: (holding.mandate, holding.symbol)):
        line, mandate = lines.get((holding.mandate, holding.symbol)), book.mandate(holding.mandate)
        price = holding.mark if holding.lots else line.price if line else None
        target = _target_dollars(book, holding, price or 0.0)
        if holding.lots or target or (holding.weight and mandate.is_strategy):
            found.append(
                Position(
                    mandate=holding.mandate,
                    symbol=holding.symbol,
                    quantity=holding.quantity,
                    price=price,
                    value=holding.value,
                    actual=holding.value * per_dollar,
                    target=None if target is None else target * per_dollar,
                    signal=holding.weight if mandate.is_strategy and not book.halted else None,
                    stop=holding.stop.price if holding.stop else line.stop if line else None,
                    why=line.why if line else "",
                )
            )
    return found


def _target_dollars(book: Book, holding: Holding, price: float) -> float | None:
    """A followed mandate's weight of its capital at work; otherwise the shares that its rules are working toward."""
    mandate = book.mandate(holding.mandate)
    if mandate.retired or (book.halted and (mandate.following or mandate.sleeve == "satellite")):
        return 0.0
    if mandate.following:
        return holding.weight * mandate.following.scale * mandate.promised
    if holding.goal is not None:
        return holding.goal * price
    return None if mandate.sleeve == "conviction-core" else holding.value
