"""What the owner and corporate actions do to a book. None of it is profit or loss."""

import math
from collections.abc import Iterable

from rdco_assets.core.errors import RefusedError
from rdco_assets.sizing.book import Book, Holding, Lot, Mandate, apportion, shares
from rdco_assets.sizing.capital import require_available


def add_mandate(book: Book, mandate: Mandate) -> Book:
    """Adds a mandate. One that is already there keeps its holdings, and takes the new origin, horizon and sizing."""
    if mandate.is_strategy:
        require_available(book, mandate.id, mandate.capital)
    if all(other.id != mandate.id for other in book.mandates):
        return book.but(mandates=(*book.mandates, mandate))
    known = book.mandate(mandate.id)
    if known.sleeve != mandate.sleeve and not known.retired:
        raise RefusedError(
            f"{mandate.id} is in the {known.sleeve} sleeve, not {mandate.sleeve}. To move it, run "
            f"`rdco retire {mandate.id} --keep-shares` and adopt its lots again."
        )
    if known.retired and any(holding.mandate == known.id and holding.lots for holding in book.holdings):
        raise RefusedError(f"{mandate.id} is retired and still being sold. Try again once its orders have filled.")
    if known.retired:
        return _with(book, mandate)
    taken = {name: getattr(mandate, name) for name in ("origin", "horizon", "capital", "following")}
    if known.method == mandate.method:
        return _with(book, known.but(**taken))
    # The new method decides afresh, without the old one's stops and unfinished orders.
    holdings = [
        Holding(mandate=held.mandate, symbol=held.symbol, lots=held.lots, mark=held.mark)
        if held.mandate == known.id
        else held
        for held in book.holdings
    ]
    return _with(book, known.but(**taken, decided_on=None)).but(holdings=tuple(holdings))


def set_capital(book: Book, mandate_id: str, capital: float) -> Book:
    """Promises a strategy other capital. A followed one is resized whole by the next plan."""
    mandate = book.mandate(mandate_id)
    require_available(book, mandate_id, capital)
    following = mandate.following and mandate.following.but(sized_at=None)
    return _with(book, mandate.but(capital=capital, following=following))


def set_kelly(book: Book, mandate_id: str, kelly: float | None) -> Book:
    """Grants the full-Kelly multiple that paper results have earned, or revokes it with None."""
    return _with(book, Mandate.model_validate(dict(book.mandate(mandate_id)) | {"kelly": kelly}))


def adopt(book: Book, mandate_id: str, symbol: str, lots: Iterable[Lot], price: float) -> Book:
    """Puts shares that the owner already has under a mandate, valued at today's `price`. Cash does not move."""
    _require_positive(price, "A price")
    mandate, added = book.mandate(mandate_id), tuple(lots)
    if mandate.retired:
        raise RefusedError(f"{mandate_id} is retired. Adopt the shares under another name.")
    if not added:
        raise RefusedError(f"There are no lots of {symbol} to adopt.")
    others = {(holding.mandate, holding.symbol): holding for holding in book.holdings}
    old = others.pop((mandate_id, symbol), Holding(mandate=mandate_id, symbol=symbol))
    if old.lots and old.goal == 0:
        raise RefusedError(f"{mandate_id} is selling its {symbol}. Try again once that order has filled.")
    mark = old.mark if old.lots else float(price)
    lots = (*old.lots, *(lot.but(transfer_price=mark) for lot in added))
    new = old.but(
        lots=tuple(sorted(lots, key=lambda lot: lot.bought_on)),
        mark=mark,
        adopted=shares(old.adopted + sum(lot.quantity for lot in added)) if mandate.origin == "adopted" else 0.0,
        stopped_on=None,
        goal=None,
        cause=None,
    )
    if old.goal and old.cause == "confirmation":  # An add is made once, so it must outlast this.
        new = new.but(goal=shares(old.goal + new.quantity - old.quantity), cause=old.cause)
    return _transferred(book, book.but(holdings=(*others.values(), new)))


def split(book: Book, symbol: str, ratio: float) -> Book:
    """Each share of `symbol` becomes `ratio` shares: 4 for a four-for-one split. Values do not change."""
    _require_positive(ratio, "A split's ratio")
    holdings = []
    for holding in _resized(book, symbol, shares(book.positions.get(symbol, 0.0) * ratio)):
        if holding.symbol == symbol:
            stop = holding.stop
            holding = holding.but(
                lots=tuple(
                    lot.but(price=lot.price / ratio, transfer_price=lot.transfer_price and lot.transfer_price / ratio)
                    for lot in holding.lots
                ),
                mark=holding.mark / ratio,
                adopted=shares(holding.adopted * ratio),
                goal=holding.goal and shares(holding.goal * ratio),
                stop=stop
                and stop.but(**{key: getattr(stop, key) / ratio for key in ("price", "entry", "risk", "high")}),
            )
        holdings.append(holding)
    legs = [
        leg.but(quantity=shares(leg.quantity * ratio), price=leg.price / ratio) if leg.symbol == symbol else leg
        for leg in book.legs
    ]
    losses = [loss.but(quantity=loss.quantity * ratio) if loss.symbol == symbol else loss for loss in book.losses]
    return book.but(holdings=tuple(holdings), legs=tuple(legs), losses=tuple(losses))


def restate_quantity(book: Book, symbol: str, quantity: float) -> Book:
    """Takes the broker's count of a symbol's shares, spread over its mandates and lots in proportion.

    Shares that this adds come in at today's price, and so with no profit.
    """
    if not 0 <= quantity < math.inf:
        raise RefusedError(f"A count of shares must be zero or more, not {quantity}.")
    if symbol not in book.positions:
        raise RefusedError(f"The book holds no {symbol}. To manage the broker's shares, run `rdco adopt`.")
    _require_settled(symbol, any(leg.symbol == symbol for leg in book.legs))
    ratio = quantity / book.positions[symbol]
    holdings = [
        holding.but(
            lots=tuple(_topped_up(lot, holding.mark, ratio) for lot in holding.lots) if ratio > 1 else holding.lots,
            adopted=shares(holding.adopted * ratio),
            goal=holding.goal and shares(holding.goal * ratio),
        )
        if holding.symbol == symbol
        else holding
        for holding in _resized(book, symbol, quantity)
    ]
    return _transferred(book, book.but(holdings=tuple(holdings)))


def restate_cash(book: Book, cash: float) -> Book:
    """Takes the broker's cash, as after a deposit or a withdrawal."""
    if not math.isfinite(cash):
        raise RefusedError(f"Cash must be a number, not {cash}.")
    return _transferred(book, book.but(cash=cash))


def retire(book: Book, mandate_id: str) -> Book:
    """Ends a mandate. The next plans sell all that it holds, in the core too."""
    return _with(book, book.mandate(mandate_id).but(retired=True))


def release(book: Book, mandate_id: str) -> Book:
    """Ends a mandate without selling. Its shares leave the book, and are never traded again unless adopted."""
    _require_settled(mandate_id, any(leg.mandate == mandate_id for leg in book.legs))
    kept = tuple(holding for holding in book.holdings if holding.mandate != mandate_id)
    return _transferred(book, retire(book, mandate_id).but(holdings=kept))


def _with(book: Book, mandate: Mandate) -> Book:
    return book.but(mandates=tuple(mandate if other.id == mandate.id else other for other in book.mandates))


def _transferred(before: Book, after: Book) -> Book:
    """The peak moves in proportion to equity, so a transfer neither causes nor hides a drawdown."""
    return after.but(peak=before.peak * after.equity / before.equity if before.equity > 0 else after.equity)


def _resized(book: Book, symbol: str, quantity: float) -> list[Holding]:
    """The holdings, with the lots of `symbol` scaled so that they add up to `quantity`."""
    owners = [holding for holding in book.holdings if holding.symbol == symbol]
    pieces = iter(apportion(quantity, [lot.quantity for holding in owners for lot in holding.lots]))
    return [
        holding.but(lots=tuple(lot.but(quantity=piece) for lot in holding.lots if (piece := next(pieces)) > 0))
        if holding.symbol == symbol
        else holding
        for holding in book.holdings
    ]


def _topped_up(lot: Lot, price: float, ratio: float) -> Lot:
    """A lot that has grown `ratio` times by shares that came in at `price`."""
    return lot.but(transfer_price=(lot.basis + (ratio - 1) * price) / ratio)


def _require_positive(number: float, what: str) -> None:
    if not 0 < number < math.inf:
        raise RefusedError(f"{what} must be a positive number.")


def _require_settled(subject: str, working: bool) -> None:
    if working:
        raise RefusedError(f"{subject} has an order that is not settled. Try again after the next `rdco daily`.")
