"""Puts another series' returns on the variants' periods."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.errors import DataError
from rdco_assets.core.exchange import calendars
from rdco_assets.core.units import Dates, Floats, Mask
from rdco_assets.data.readers.backtests.periods import FREQUENCIES, Periods

_DAY = np.timedelta64(1, "D")


@dataclass(frozen=True, eq=False)
class ReturnSeries:
    """A benchmark's or cash's returns, as fractions, on periods of its own."""

    name: str
    periods: Periods
    returns: Floats


def compounded(series: ReturnSeries, onto: Periods) -> Floats:
    """The series' return over each period of `onto`, or NaN where it does not cover one.

    A day on which only the series was open adds to the next period, and one on which it was closed earns nothing.
    """
    own = series.periods
    if FREQUENCIES.index(own.frequency) > FREQUENCIES.index(onto.frequency):
        raise DataError(
            f"{series.name} is {own.frequency}, and the backtests are {onto.frequency}. "
            f"Pass {onto.frequency} values for it, or make the backtests {own.frequency}."
        )
    # The series' level is known on these days. Each step leads to one from the one before, and is NaN over a gap.
    days = np.union1d(own.starts, own.ends)
    steps = np.full(len(days), np.nan)
    steps[np.searchsorted(days, own.ends)] = series.returns
    bounds = np.stack([onto.starts, onto.ends])
    if own.frequency == "daily":
        (first, last), is_known = _last_day(days, steps, bounds, has_weekends=own.per_year < 300)
    else:
        (first, last), is_known = _nearest_day(days, bounds, are_alike=own.frequency == onto.frequency)
        if own.frequency == onto.frequency:
            _require_same_days(series, onto)

    levels, gaps = np.cumsum(np.log1p(np.nan_to_num(steps))), np.cumsum(np.isnan(steps))
    returns = np.where(last - first == 1, steps[last], np.expm1(levels[last] - levels[first]))
    is_covered = is_known.all(axis=0) & (gaps[last] == gaps[first]) & ((last > first) | (own.frequency == "daily"))
    return np.where(is_covered, returns, np.nan)


def _last_day(days: Dates, steps: Floats, bounds: Dates, *, has_weekends: bool) -> tuple[NDArray[np.intp], Mask]:
    """The place of the level at each bound's close, and whether it is known. Outside its span, only over a holiday."""
    before = np.searchsorted(days, bounds, "right") - 1
    after = np.minimum(before + 1, len(days) - 1)
    is_inside = (before >= 0) & (after > before) & ~np.isnan(steps[after])

    def is_closed(start: Dates, end: Dates) -> Mask:
        sessions = np.busday_count(start + _DAY, end + _DAY, busdaycal=calendars().actual)
        return np.asarray((start == end) | ((start < end) & (sessions == 0) & has_weekends))

    takes_before = is_inside | ((before >= 0) & is_closed(days[before], bounds))
    return np.where(takes_before, before, after), takes_before | is_closed(bounds, days[after])


def _nearest_day(days: Dates, bounds: Dates, *, are_alike: bool) -> tuple[NDArray[np.intp], Mask]:
    """The same for weeks and months, whose last day one table may write as a Friday and another as a Sunday."""
    nearest = np.searchsorted(days[:-1] + np.diff(days) // 2, bounds)
    if not are_alike:
        return nearest, np.abs(days[nearest] - bounds) <= 4 * _DAY
    earlier, later = np.minimum(days[nearest], bounds), np.maximum(days[nearest], bounds)
    return nearest, np.busday_count(earlier + _DAY, later + _DAY) <= 2


def _require_same_days(series: ReturnSeries, onto: Periods) -> None:
    own = series.periods.ends
    shared = (onto.ends >= own[0]) & (onto.ends <= own[-1])
    wanted, given = (np.busday_offset(ends, 0, "backward") for ends in (onto.ends[shared], own))
    if shared.any() and np.isin(wanted, given).mean() < 0.5:
        raise DataError(
            f"The {onto.frequency} periods of {series.name} end on other days than those of the backtests. "
            "Pass daily values for it, or check --stamps."
        )
