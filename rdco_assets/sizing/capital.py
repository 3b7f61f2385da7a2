"""How an account's equity and cash are divided between the mandates that have capital of their own and the rest."""

from collections.abc import Iterable, Mapping

from rdco_assets.core.errors import RefusedError
from rdco_assets.sizing.book import Book, Mandate
from rdco_assets.sizing.words import dollars, whole_dollars

# With less, most purchases would be under a broker's smallest order.
LEAST_CAPITAL = 100.0
CENT = 0.01


def equal_part(mandates: Iterable[Mandate], equity: float) -> float:
    """The capital of each strategy that has none of its own."""
    active = [mandate for mandate in mandates if not mandate.retired]
    sharing = sum(mandate.is_strategy and mandate.capital is None for mandate in active)
    return max(equity - sum([mandate.promised for mandate in active]), 0.0) / max(sharing, 1)


def capitals(book: Book) -> dict[str, float]:
    """Each active strategy's capital now: its own, or its equal part."""
    part = equal_part(book.mandates, book.equity)
    return {m.id: part if m.capital is None else m.capital for m in book.mandates if m.is_strategy}


def capital_at_work(mandate: Mandate, capital: float, held: float) -> float:
    """What a session's profit is earned on: `capital`, or the dollars `held` until a cut in it has been sold.

    A followed mandate that has reached its size and then holds more has borrowed, and bears the whole result.
    """
    return capital if mandate.following and mandate.following.sized_at is not None else max(capital, held)


def own_cash(book: Book) -> dict[str, float]:
    """The uninvested capital of each active mandate that has capital. It is negative while one is overdrawn."""
    cash = {m.id: m.capital for m in book.mandates if m.capital is not None and not m.retired}
    for holding in book.holdings if cash else ():
        if holding.mandate in cash:
            cash[holding.mandate] -= holding.value
    return cash


def spendable(book: Book) -> Mapping[str | None, float]:
    """The cash that each mandate with capital may spend, and under None what is left for the others."""
    own = {mandate: max(cash, 0.0) for mandate, cash in own_cash(book).items()}
    promised = sum(own.values())
    covered = min(max(book.cash, 0.0) / promised, 1.0) if promised else 1.0
    return {None: book.cash - promised, **{mandate: cash * covered for mandate, cash in own.items()}}


def available(book: Book, mandate_id: str) -> float:
    """The most capital that a mandate can be given: what it holds, and the cash that is promised to no other."""
    held = sum([holding.value for holding in book.holdings if holding.mandate == mandate_id])
    return max(book.cash + held - sum([cash for other, cash in own_cash(book).items() if other != mandate_id]), 0.0)


def require_available(book: Book, mandate_id: str, capital: float | None) -> None:
    """Refuses to promise capital twice. A strategy with none of its own needs some equity that is not promised."""
    others = [mandate for mandate in book.mandates if mandate.promised and mandate.id != mandate_id]
    free = available(book, mandate_id) if capital else book.equity - sum([mandate.promised for mandate in others])
    if free + CENT >= (capital or LEAST_CAPITAL) or not (capital or others):
        return
    claims = [f"{whole_dollars(mandate.promised)} is promised to {mandate.id}" for mandate in others]
    if (held := book.equity - free - sum([mandate.promised for mandate in others])) >= 1:
        claims.append(f"{whole_dollars(held)} is in other holdings")
    way = (
        f"lower a promise with `rdco capital {others[0].id} DOLLARS`" if others else "`rdco retire` what holds the rest"
    )
    advice = "Ask for less" + f", or {way}" * bool(claims) if free >= LEAST_CAPITAL else f"First {way}"
    raise RefusedError(
        f"It needs {dollars(capital or LEAST_CAPITAL)}, and {dollars(max(free, 0.0))} of the account's "
        f"{dollars(book.equity)} is free{': ' * bool(claims)}{', '.join(claims)}. {advice}."
    )
