"""The dates, year-end prices and dividend sums that the tax calculation needs from a tape."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Dates, Floats


@dataclass(frozen=True, eq=False)
class TaxCalendar:
    """Days count from 1970. Years count the calendar years that have a bar, from zero."""

    days: NDArray[np.int64]
    """Each bar's day."""

    long_term_by: NDArray[np.int64]
    """For each bar, the last day on which shares can have been acquired if their sale is to be long-term."""

    years: NDArray[np.int64]
    """Each bar's year."""

    year_ends: NDArray[np.int64]
    """Each year's last bar."""

    marks: Floats
    """Symbols by years: the last close at the year's end, or zero before the first."""

    dividends_to_date: Floats
    """Symbols by bars: the running sum of dividends per share."""


_calendars: WeakKeyDictionary[Tape, TaxCalendar] = WeakKeyDictionary()


def tax_calendar_of(tape: Tape) -> TaxCalendar:
    """The tape's calendar, worked out once for all the backtests on it."""
    if tape not in _calendars:
        _, years, bars = np.unique(tape.dates.astype("datetime64[Y]"), return_inverse=True, return_counts=True)
        year_ends = np.cumsum(bars) - 1
        rows = np.arange(len(tape.dates))[:, None]
        latest = np.maximum.accumulate(np.where(np.isnan(tape.close), 0, rows), axis=0)[year_ends]
        dates = tape.dates.astype("datetime64[D]")
        _calendars[tape] = TaxCalendar(
            days=dates.astype(np.int64),
            long_term_by=_a_year_before(dates).astype(np.int64) - 1,
            years=years,
            year_ends=year_ends,
            marks=np.ascontiguousarray(np.nan_to_num(np.take_along_axis(tape.close, latest, axis=0)).T, np.float64),
            dividends_to_date=np.ascontiguousarray(np.cumsum(tape.dividend, axis=0, dtype=np.float64).T),
        )
    return _calendars[tape]


def _a_year_before(dates: Dates) -> Dates:
    """The same day of the same month. February 29 gives February 28."""
    months = dates.astype("datetime64[M]")
    same_day = (months - np.timedelta64(12, "M")).astype(dates.dtype) + (dates - months.astype(dates.dtype))
    month_end = (months - np.timedelta64(11, "M")).astype(dates.dtype) - np.timedelta64(1, "D")
    earlier: Dates = np.minimum(same_day, month_end)
    return earlier
