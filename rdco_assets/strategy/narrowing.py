"""A few of a wide market's symbols, on which a lookahead check costs little."""

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.market import Market
from rdco_assets.core.units import Floats

NARROW_SYMBOLS = 20
BEST_TIMED = 3
# On a market that is not this many times as wide, too little would be saved.
LEAST_NARROWING = 3


def narrow_columns(market: Market, weights: Floats, least: int, turn: int) -> NDArray[np.intp] | None:
    """Evenly spaced symbols, other ones for each `turn`, and the extremes. None if the market is too narrow."""
    stride = len(market.symbols) // max(NARROW_SYMBOLS, least)
    if stride < LEAST_NARROWING:
        return None
    members = market.inputs.members > 0
    last_to_join, first_to_leave = members.argmax(axis=0).argmax(), members[::-1].argmax(axis=0).argmax()
    most_gaps, most_held = _flips(members).argmax(), weights.sum(axis=0).argmax()
    spaced = np.arange(turn % stride, len(market.symbols), stride)
    return np.union1d(spaced, [last_to_join, first_to_leave, most_gaps, most_held, *_best_timed(market, weights)])


def narrowed(market: Market, columns: NDArray[np.intp]) -> Market:
    inputs = market.inputs.map(lambda values: values.take(columns, axis=1) if values.ndim == 2 else values)
    return Market(market.dates, market.symbols[columns], inputs)


def trades_alike(narrow: Floats, wide: Floats) -> bool:
    """Whether a rule enters and exits these symbols on their own at least half as often as among all the others."""
    return bool((narrow[1:] != narrow[:-1]).any() and 2 * _flips(narrow > 0).sum() >= _flips(wide > 0).sum())


def _best_timed(market: Market, weights: Floats) -> NDArray[np.intp]:
    """The symbols whose next close most reliably rises while they are held, as it would after a peek."""
    close, held = market.inputs.close, weights[:-1] > 0
    rises, falls = ((held & moved).sum(axis=0) for moved in (close[1:] > close[:-1], close[1:] < close[:-1]))
    return np.argsort((falls - rises) / np.sqrt(rises + falls + 1), kind="stable")[:BEST_TIMED]


def _flips(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    flips: NDArray[np.intp] = np.count_nonzero(flags[1:] != flags[:-1], axis=0)
    return flips
