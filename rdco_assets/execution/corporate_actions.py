"""Carries splits and late dividends into an account."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

import numpy as np

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Floats
from rdco_assets.data.splits import simple_ratio
from rdco_assets.execution.account import Account
from rdco_assets.sizing import changes

# A smaller change in a symbol's price scale is two vendors' rounding.
SCALE_NOISE = 0.001
# A smaller one is a dividend that the vendor has put in the price. The simulator reinvests it, and Alpaca pays none.
SMALLEST_SPLIT = 1.2


def rescaled(
    account: Account, quoted_scales: Mapping[str, float], broker_splits: bool
) -> tuple[Account, dict[str, float]]:
    """The account in the dollars of the newest quotes, and the splits that the broker must apply to match it.

    Without `broker_splits`, as in a paper account, there are none, and the difference shows as a break.
    """
    book, splits, held = account.book, dict(account.splits), {holding.symbol for holding in account.book.holdings}
    scales, to_apply = {symbol: scale for symbol, scale in account.scales.items() if symbol in held}, {}
    for symbol in held & set(quoted_scales):
        quoted = scales[symbol] = quoted_scales[symbol]
        ratio = account.scales.get(symbol, quoted) / quoted
        if abs(math.log(ratio)) < SCALE_NOISE:
            scales[symbol] = account.scales.get(symbol, quoted)
        elif broker_splits:
            ratio = to_apply[symbol] = simple_ratio(ratio) or ratio
            book, scales[symbol] = changes.split(book, symbol, ratio), account.scales[symbol] / ratio
        elif abs(math.log(ratio)) > math.log(SMALLEST_SPLIT):
            ratio = simple_ratio(ratio) or ratio
            # The working order is still for the old number of shares.
            book = changes.split(book, symbol, ratio).but(legs=book.legs)
            splits[symbol] = splits.get(symbol, 1.0) * ratio
    return account.but(book=book, scales=scales, splits=splits), to_apply


def with_late_dividends(tape: Tape, seen: Mapping[str, date], settled_on: date) -> Tape:
    """Adds the dividends of sessions that were settled without the symbol's bar to its next bar."""
    ahead, dividend = tape.dates > np.datetime64(settled_on), tape.dividend.copy()
    for column, symbol in enumerate(tape.symbols):
        missed = (tape.dates > np.datetime64(seen.get(symbol, settled_on))) & ~ahead
        if missed.any() and len(following := np.flatnonzero(ahead & np.isfinite(tape.close[:, column]))):
            dividend[following[0], column] += dividend[missed, column].sum()
    return replace(tape, dividend=dividend)


def scaled(tape: Tape, scales: Floats) -> Tape:
    """Each symbol's prices and dividends, times its scale."""
    return replace(
        tape, **{name: getattr(tape, name) * scales for name in ("open", "high", "low", "close", "dividend")}
    )
