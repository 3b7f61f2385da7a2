"""Compares the book with the broker's account. A difference is a break: never a loss, and never a reason to trade."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from rdco_assets.execution.broker import BrokerAccount
from rdco_assets.sizing.book import SHARE_TOLERANCE

BreakKind = Literal["quantity", "split", "cash", "account"]

# A broker rounds every fill to the cent, and those cents add up.
CASH_TOLERANCE = 1.0


@dataclass(frozen=True)
class Break:
    """`expected` and `found` are shares, or dollars for a cash break, which has no symbol."""

    kind: BreakKind
    symbol: str | None
    expected: float
    found: float
    sentence: str


@dataclass(frozen=True)
class Reconciliation:
    """`foreign` are the shares of symbols that rdco neither opened nor adopted."""

    breaks: tuple[Break, ...]
    foreign: Mapping[str, float]

    @property
    def broken_symbols(self) -> frozenset[str]:
        return frozenset(mismatch.symbol for mismatch in self.breaks if mismatch.symbol is not None)

    @property
    def cash_is_broken(self) -> bool:
        return any(mismatch.kind == "cash" for mismatch in self.breaks)


def reconcile(
    shares: Mapping[str, float],
    cash: float,
    account: BrokerAccount,
    splits: Mapping[str, float] | None = None,
    cash_tolerance: float = CASH_TOLERANCE,
) -> Reconciliation:
    """The breaks between the book's `shares` and `cash` and the `account`.

    `shares` are counted before `splits`, the new shares for each old one in splits that the book has yet to apply.
    A symbol in `shares` is rdco's even at zero; any other that the account holds is foreign.
    """
    found = (
        _share_break(symbol, shares[symbol], account.positions.get(symbol, 0.0), (splits or {}).get(symbol, 1.0))
        for symbol in sorted(shares)
    )
    breaks = [mismatch for mismatch in found if mismatch is not None]
    gap = account.cash - cash
    if not abs(gap) <= cash_tolerance:
        sentence = (
            f"The broker shows ${account.cash:,.2f} of cash, ${abs(gap):,.2f} {'more' if gap > 0 else 'less'} than "
            f"the book's ${cash:,.2f}. A trade made by hand, or a merger paid in cash, would do that."
        )
        breaks.append(Break("cash", None, cash, account.cash, sentence))
    foreign = {symbol: held for symbol, held in sorted(account.positions.items()) if held and symbol not in shares}
    return Reconciliation(tuple(breaks), foreign)


def _share_break(symbol: str, booked: float, held: float, ratio: float) -> Break | None:
    due = booked * ratio
    if _agree(held, due):
        return None
    split = f"{ratio:g}-for-1" if ratio > 1 else f"1-for-{1 / ratio:g}"
    if _agree(held, booked):
        sentence = (
            f"{symbol} split {split}, so {_count(booked)} shares became {_count(due)}, but the broker still shows "
            f"{_count(held)}. A paper account applies no splits, and the change in its value is not real."
        )
        return Break("split", symbol, due, held, sentence)
    after = "" if ratio == 1 else f" after a {split} split"
    sentence = f"The broker shows {_count(held)} shares of {symbol}, and the book has {_count(due)}{after}."
    return Break("quantity", symbol, due, held, sentence)


def _agree(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=0, abs_tol=SHARE_TOLERANCE)


def _count(shares: float) -> str:
    return f"{shares:,.6f}".rstrip("0").rstrip(".")
