"""What the closes show of a stated event: the odds between two readings of a day's return."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from rdco_assets.core.units import Floats, Mask

# Log odds. The first confirms what a source suggests, the second settles or refuses one event, and the third decides
# how a whole file is read. `python -m benchmarks.stated_actions` lists the real dividends that are refused.
LIKELY = math.log(10)
CLEAR = math.log(100)
DECISIVE = math.log(3000)

_DEGREES_OF_FREEDOM = 4
_BARS_AROUND = 10
_LEAST_DEVIATION = 0.0025
_UNKNOWN_DEVIATION = 0.02


@dataclass(frozen=True, eq=False)
class Evidence:
    """`deviation` is each day's usual log return, from the days around it on which nothing is stated."""

    deviation: Floats

    @classmethod
    def of(cls, moves: Floats, is_event: Mask) -> "Evidence":
        sizes = pl.Series(np.where(is_event, np.nan, np.abs(moves)), nan_to_null=True)
        mean_size = sizes.rolling_mean(2 * _BARS_AROUND + 1, min_samples=1, center=True).to_numpy()
        deviation = np.nan_to_num(mean_size * math.sqrt(math.pi / 2), nan=_UNKNOWN_DEVIATION)
        return cls(np.maximum(deviation, _LEAST_DEVIATION))

    def favours(self, moves: Floats, other_moves: Floats) -> Floats:
        """The log odds that each day's log return was the first and not the other, by Student's t."""
        spread = _DEGREES_OF_FREEDOM * self.deviation**2
        odds: Floats = (_DEGREES_OF_FREEDOM + 1) / 2 * np.log((spread + other_moves**2) / (spread + moves**2))
        return odds


def pooled(odds: Floats) -> Floats:
    """The odds of all the file's events together, but for one whose own are decisive, or clearly the other way."""
    stands_alone = np.abs(odds) > np.where(odds * odds.sum() < 0, CLEAR, DECISIVE)
    return np.where(stands_alone, odds, odds.sum())
