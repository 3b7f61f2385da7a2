"""The range and the ticks of a thumbnail's axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import ArrayLike

from rdco_assets.core.units import Floats

MOST_TICKS = 6
# The share of the values' range that is left free at each end.
MARGIN = 0.04


@dataclass(frozen=True)
class Axis:
    """`low` is the value at the left or the bottom. Each tick is a value and its label."""

    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def share(self, values: ArrayLike) -> Floats:
        """How far along it each value lies, from 0 to 1."""
        return (np.asarray(values, np.float64) - self.low) / (self.high - self.low)


def number_axis(values: ArrayLike, *, whole: bool = False) -> Axis:
    """With `whole`, the values are counts, and it starts at zero."""
    low, high = _range(values)
    low = 0 if whole else low
    return Axis(low, high, [(value, _spelled(value)) for value in _round_numbers(low, high, least_step=int(whole))])


def log_axis(logarithms: ArrayLike) -> Axis:
    """For values that are given as their logarithms to base 10."""
    low, high = _range(logarithms)
    if high - low < 1:
        values = _round_numbers(10**low, 10**high)
    elif high - low < 2:
        values = [digit * 10.0**power for power in range(math.floor(low), math.ceil(high)) for digit in (1, 2, 5)]
    else:
        values = [10**power for power in _round_numbers(low, high, least_step=1)]
    return Axis(low, high, [(math.log10(v), _spelled(v)) for v in values if low <= math.log10(v) <= high])


def date_axis(days: ArrayLike) -> Axis:
    """For dates as `day_numbers` gives them. Its ticks are years, months or days, whichever is the longest to fit."""
    low, high = _range(days)
    first, last = np.array([math.ceil(low), math.floor(high)], "datetime64[D]")
    for unit in "YMD":
        starts = np.arange(first.astype(f"datetime64[{unit}]"), last.astype(f"datetime64[{unit}]") + 1)
        if len(starts := starts[starts >= first]) > 2:
            break
    starts = starts[:: max(1, math.ceil(len(starts) / MOST_TICKS))]
    return Axis(low, high, [(float(start.astype("datetime64[D]").astype(int)), str(start)) for start in starts])


def name_axis(names: Sequence[str]) -> Axis:
    """Rows 0, 1 and so on, from the top down."""
    return Axis(len(names) - 0.4, -0.6, list(enumerate(names)))


def day_numbers(days: Sequence[date]) -> Floats:
    """Days since 1970."""
    return np.array([day.toordinal() for day in days], np.float64) - date(1970, 1, 1).toordinal()


def _range(values: ArrayLike) -> tuple[float, float]:
    finite = np.asarray(values, np.float64)[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    margin = 1 if math.isclose(low, high, abs_tol=1e-12) else MARGIN * (high - low)
    return low - margin, high + margin


def _round_numbers(low: float, high: float, least_step: float = 0) -> list[float]:
    rough = max((high - low) / MOST_TICKS, least_step)
    step = next(step for digit in (1, 2, 5, 10) if (step := digit * 10.0 ** math.floor(math.log10(rough))) >= rough)
    return [step * number for number in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _spelled(value: float) -> str:
    return f"{value:,.10g}"
