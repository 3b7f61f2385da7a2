"""A trial beside both buy-and-holds, cycle by cycle or year by year."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np

from rdco_assets.core.units import Mask
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.measure.walk_forward_steps import step_starts


@dataclass(frozen=True)
class Period:
    """Total returns from the close before `first` to the close of `last`, after costs and before tax."""

    first: date
    last: date
    strategy_return: float
    surface_return: float
    index_return: float


def periods(track: Track, benchmarks: Benchmarks, cycle_starts: Sequence[date]) -> list[Period]:
    """One for each cycle, or for each calendar year if the surface names no cycles."""
    dates = benchmarks.dates
    return [
        Period(dates[first].item(), dates[end - 1].item(), *total_returns(track, benchmarks, slice(first, end)))
        for first, end in pairwise([0, *step_starts(dates, cycle_starts, 1), len(dates)])
    ]


def total_returns(track: Track, benchmarks: Benchmarks, bars: Mask | slice) -> tuple[float, float, float]:
    """Of the track, of holding the surface and of holding the index."""
    own, surface, index = (
        float(np.prod(1 + account.returns[bars]) - 1)
        for account in (track, benchmarks.surface_hold, benchmarks.index_hold)
    )
    return own, surface, index
