"""Walk-forward with an expanding window: each step trades the cell that was best on all the dates before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.distributions import binomial_cdf
from rdco_assets.core.units import Dates, Floats
from rdco_assets.validation.measure.benchmarks import Benchmarks, own_residuals
from rdco_assets.validation.stats.selection import Selector

FOLDS = 4


@dataclass(frozen=True)
class Step:
    """The cell that trades the scored bars from `first` up to `end`, and the hit rate that its past predicts."""

    first: int
    end: int
    cell: int
    past_hit_rate: float


@dataclass(frozen=True)
class HitRate:
    """Out-of-sample months with a positive residual return, against what each step's past predicted."""

    months: int
    predicted: float
    realised: float
    floor: float


def step_starts(dates: Dates, cycle_starts: Sequence[date], min_past_bars: int) -> list[int]:
    """The first bar of each calendar year, or of each cycle if there are any, that has enough bars before it."""
    if cycle_starts:
        starts = np.searchsorted(dates, np.array(cycle_starts, dtype="datetime64[D]"))
    else:
        starts = np.flatnonzero(np.diff(dates.astype("datetime64[Y]").astype(np.int64))) + 1
    return sorted({int(bar) for bar in starts if min_past_bars <= bar < len(dates)})


def choose_steps(selector: Selector, benchmarks: Benchmarks, starts: Sequence[int]) -> list[Step]:
    """A step's past hit rate is the share of past months won by the cell that is best on the past's other folds.

    The winner's own hit rate would not do: picking it inflates that, so even a steady edge would fall short of it.
    """
    _, firsts, month = np.unique(benchmarks.dates.astype("datetime64[M]"), return_index=True, return_inverse=True)
    pasts = np.arange(len(month)) < np.array(starts)[:, None]
    # All the months, and then all but each fold.
    months_used = np.vstack([np.ones(len(month), np.bool_), month % FOLDS != np.arange(FOLDS)[:, None]])
    winners = selector.best((pasts[:, None] & months_used).reshape(-1, len(month))).reshape(len(starts), -1)

    steps = []
    for first, end, past, (cell, *by_fold) in zip(
        starts, [*starts[1:], len(month)], pasts, winners.tolist(), strict=True
    ):
        known, months = benchmarks.where(past), firsts[firsts < first]
        sums = {
            best: np.add.reduceat(own_residuals(selector.cells[best][:first], known), months) for best in set(by_fold)
        }
        hits = np.concatenate([sums[best][fold::FOLDS] > 0 for fold, best in enumerate(by_fold)])
        steps.append(Step(first, end, cell, float(hits.mean())))
    return steps


def month_starts(dates: Dates) -> NDArray[np.intp]:
    """The first bar of each calendar month."""
    return np.unique(dates.astype("datetime64[M]"), return_index=True)[1]


def monthly_sums(returns: Floats, dates: Dates) -> Floats:
    """By calendar month."""
    return np.add.reduceat(returns, month_starts(dates))


def hit_rate(residuals: Floats, dates: Dates, steps: Sequence[Step], confidence: float) -> HitRate:
    """The floor is the binomial's one-sided bound: a true rate as predicted falls under it less than 1 - confidence."""
    hits = monthly_sums(residuals, dates) > 0
    months = len(hits)
    predicted = float(np.average([step.past_hit_rate for step in steps], weights=[s.end - s.first for s in steps]))
    fewest = int(np.argmax(binomial_cdf(np.arange(months + 1), months, predicted) >= 1 - confidence))
    return HitRate(months, predicted, int(hits.sum()) / months, fewest / months)
