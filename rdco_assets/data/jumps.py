"""Telling a false jump in price from a real crash. Every function takes bars with positive closes, oldest first."""

import numpy as np
import polars as pl

from rdco_assets.core.units import Floats, Mask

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


def spikes(rows: pl.DataFrame) -> list[int]:
    """The bars whose close is a huge move that the next bar takes back."""
    return _bars_after(_is_spike(_moves(rows)))


def lone_spikes(rows: pl.DataFrame) -> list[int]:
    """The bars whose close is a spike among calm days, which no real panic is."""
    moves = _moves(rows)
    return [bar for bar in _bars_after(_is_spike(moves)) if _stands_alone(moves, bar, bar + 1)]


def leaps(rows: pl.DataFrame) -> list[int]:
    """The bars that rise over `LARGEST_RISE`-fold, which means a reverse split, a new currency or another company."""
    return _bars_after(_growth(rows) > LARGEST_RISE)


def plunges(rows: pl.DataFrame) -> list[int]:
    """The bars with a lasting fall among calm days that is larger than any split's, such as from cents to dollars."""
    moves = _moves(rows)
    return [bar for bar in _bars_after(moves < -np.log(SPLIT_RATIOS[-1])) if _stands_alone(moves, bar, bar)]


def false_jumps(rows: pl.DataFrame) -> list[int]:
    """The bars with a lasting jump that looks like an unadjusted split or spin-off, and not like a crash."""
    moves = _moves(rows)
    spike = _is_spike(moves)
    lasting = (np.abs(moves) > np.log(JUMP_FACTOR)) & ~spike & ~np.roll(spike, 1)
    return [bar for bar in _bars_after(lasting) if _looks_like_split(rows, moves, bar)]


def _bars_after(is_chosen_move: Mask) -> list[int]:
    bars: list[int] = (np.flatnonzero(is_chosen_move) + 1).tolist()
    return bars


def _growth(rows: pl.DataFrame) -> Floats:
    """With dividends, so that a fall by what was paid is no jump, and a payment with no fall is one."""
    close, dividend = rows["close"].to_numpy(), rows["dividend"].to_numpy()
    growth: Floats = (close + np.maximum(dividend, 0))[1:] / close[:-1]
    return growth


def _moves(rows: pl.DataFrame) -> Floats:
    return np.log(_growth(rows))


def _is_spike(moves: Floats) -> Mask:
    following = np.append(moves[1:], 0.0)[: len(moves)]
    taken_back = np.abs(moves + following) < (1 - SPIKE_REVERSAL) * np.abs(moves)
    spike: Mask = (np.abs(moves) > np.log(SPIKE_FACTOR)) & taken_back
    return spike


def _looks_like_split(rows: pl.DataFrame, moves: Floats, bar: int) -> bool:
    window = rows[max(0, bar - USUAL_BARS) : bar + 1]
    money, span = (window["close"] * window["volume"]).to_numpy(), (window["high"] / window["low"]).to_numpy()
    if 0 < money[-1] < CALM_TURNOVER * np.median(money[:-1]) and span[-1] < CALM_RANGE:
        return True
    misses = abs(moves[bar - 1]) - np.log(SPLIT_RATIOS)
    return bool(_stands_alone(moves, bar, bar) and np.abs(misses).min() < RATIO_SLACK)


def _stands_alone(moves: Floats, bar: int, last_bar: int) -> bool:
    """Whether the move into `bar` dwarfs those before it and those after `last_bar`."""
    around = moves[max(0, bar - USUAL_BARS) : bar - 1], moves[last_bar : last_bar + AFTERMATH_BARS]
    return all(abs(moves[bar - 1]) > OUTSIZED * np.abs(days).mean() for days in around if len(days))
