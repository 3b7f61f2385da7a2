"""Telling a false jump in price from a real crash. Every function takes positive closes, oldest first."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rdco_assets.core.units import Floats

# A spike multiplies or divides the close by this much, and the next bar takes back this share of it (in logs).
SPIKE_FACTOR = 1.8
SPIKE_REVERSAL = 0.75
LARGEST_RISE = 5

# Just under a split of three for two.
JUMP_FACTOR = 1.45
USUAL_BARS = 20
# In a real crash, several times the usual money changes hands or the day's own range is wide.
CALM_TURNOVER = 2.0
CALM_RANGE = 1.12
# From closes alone, a split is a jump this near a usual ratio that dwarfs the moves before and after it.
SPLIT_RATIOS = np.array([2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50])
RATIO_SLACK = 0.03
AFTERMATH_BARS = 5
OUTSIZED = 20


def count_spikes(close: Floats) -> int:
    return int(_is_spike(np.diff(np.log(close))).sum())


def count_leaps(close: Floats) -> int:
    """Counts one-day rises over `LARGEST_RISE`-fold, which mean a reverse split, a new currency or another company."""
    return int((close[1:] > LARGEST_RISE * close[:-1]).sum())


def count_false_jumps(rows: pl.DataFrame) -> int:
    """Counts lasting jumps that look like an unadjusted split or spin-off, and not like a crash."""
    moves = np.diff(np.log(rows["close"].to_numpy()))
    spike = _is_spike(moves)
    lasting = (np.abs(moves) > np.log(JUMP_FACTOR)) & ~spike & ~np.roll(spike, 1)
    return sum(_looks_like_split(rows, moves, int(bar) + 1) for bar in np.flatnonzero(lasting))


def _is_spike(moves: Floats) -> NDArray[np.bool_]:
    following = np.append(moves[1:], 0.0)[: len(moves)]
    taken_back = np.abs(moves + following) < (1 - SPIKE_REVERSAL) * np.abs(moves)
    spike: NDArray[np.bool_] = (np.abs(moves) > np.log(SPIKE_FACTOR)) & taken_back
    return spike


def _looks_like_split(rows: pl.DataFrame, moves: Floats, bar: int) -> bool:
    first = max(0, bar - USUAL_BARS)
    window = rows[first : bar + 1]
    money, span = (window["close"] * window["volume"]).to_numpy(), (window["high"] / window["low"]).to_numpy()
    if 0 < money[-1] < CALM_TURNOVER * np.median(money[:-1]) and span[-1] < CALM_RANGE:
        return True
    before, after = np.abs(moves[first : bar - 1]), np.abs(moves[bar : bar + AFTERMATH_BARS])
    size = abs(moves[bar - 1])
    stands_alone = all(size > OUTSIZED * days.mean() for days in (before, after) if len(days))
    return bool(stands_alone and np.abs(size - np.log(SPLIT_RATIOS)).min() < RATIO_SLACK)
