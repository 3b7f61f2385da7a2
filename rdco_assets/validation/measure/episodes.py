"""Stress episodes: the index's deep drawdowns, each from its peak to its trough."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rdco_assets.core.units import Floats, Mask
from rdco_assets.validation.measure.benchmarks import Benchmarks


@dataclass(frozen=True, eq=False)
class Episode:
    """The scored bars from `first` up to `end`, the index's fall over them, and the benchmarks of all the others."""

    first: int
    end: int
    fall: float
    others: Mask
    rest: Benchmarks


def drawdown_spans(returns: Floats, depth: float) -> list[tuple[int, int]]:
    """For each fall of `depth` or more from a record high, its first bar and the bar after its lowest."""
    wealth = np.concatenate([[1.0], np.cumprod(1 + returns)])
    peaks = np.flatnonzero(wealth >= np.maximum.accumulate(wealth))
    spans = []
    for peak, next_peak in pairwise([*peaks.tolist(), len(wealth)]):
        if next_peak > peak + 1:
            trough = peak + int(wealth[peak:next_peak].argmin())
            if wealth[trough] <= (1 - depth) * wealth[peak]:
                spans.append((peak, trough))
    return spans


def stress_episodes(benchmarks: Benchmarks, depth: float, at_least: int = 0) -> list[Episode]:
    """The index's falls of `depth` or more, or if they are too few, its `at_least` deepest."""
    rows, index = np.arange(len(benchmarks.dates)), benchmarks.factors.index
    falls = {span: 1 - float(np.prod(1 + index[slice(*span)])) for span in drawdown_spans(index, 0.0)}
    deepest = sorted(falls, key=falls.__getitem__, reverse=True)[:at_least]
    episodes = []
    for first, end in sorted({*drawdown_spans(index, depth), *deepest}):
        others = (rows < first) | (rows >= end)
        episodes.append(Episode(first, end, falls[first, end], others, benchmarks.where(others)))
    return episodes
