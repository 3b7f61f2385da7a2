"""The frequency of a table's dates, and the period that each date stands for."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.errors import DataError
from rdco_assets.core.units import BARS_PER_YEAR, Dates, Mask
from rdco_assets.data.readers.backtests.options import Stamps

Frequency = Literal["daily", "weekly", "monthly"]
FREQUENCIES: tuple[Frequency, ...] = ("daily", "weekly", "monthly")

FEWEST_DATES = 3

_DAY = np.timedelta64(1, "D")
# More days than this between two dates mean that periods are missing. China's exchanges close for up to 11.
_LONGEST: dict[Frequency, int] = {"daily": 12, "weekly": 10, "monthly": 45}
_PER_YEAR = {5: float(BARS_PER_YEAR), 6: 302.0, 7: 365.0}


@dataclass(frozen=True, eq=False)
class Periods:
    """Each period runs from the close of its day in `starts` to the close of its day in `ends`.

    `were_starts` says that the dates were written as the periods' first days. `may_be_starts` says that they could be
    either, and were left as they are.
    """

    frequency: Frequency
    per_year: float
    starts: Dates
    ends: Dates
    were_starts: bool = False
    may_be_starts: bool = False

    @property
    def after_gap(self) -> Mask:
        """The periods before which others are missing."""
        return np.append(False, self.starts[1:] != self.ends[:-1])

    def between_levels(self) -> "Periods":
        """The periods of the returns from each date's level to the next."""
        return replace(self, starts=self.ends[:-1], ends=self.ends[1:])

    def only(self, kept: Mask) -> "Periods":
        return replace(self, starts=self.starts[kept], ends=self.ends[kept])

    def require_certain(self, source: str) -> None:
        """Raises if it is unclear which end of its period each date is. That matters only beside another table."""
        if self.may_be_starts:
            unit = self.frequency.removesuffix("ly")
            raise DataError(
                f"{source} is dated at the start of each {unit}, so a row may be about the {unit} before or after its "
                "date. Pass --stamps start if each date opens its period, as Yahoo's do, or --stamps end."
            )


def periods_of(dates: Dates, source: str, stamps: Stamps | None) -> Periods:
    """The periods of ascending dates. Raises unless they are daily, weekly or monthly."""
    if len(dates) < FEWEST_DATES:
        raise DataError(f"{source} has values on fewer than {FEWEST_DATES} dates. Export a longer history.")
    gaps = np.diff(dates).astype(int)
    # The first and last periods may be partial.
    inner = gaps[1:-1] if len(gaps) > 4 else gaps
    typical = np.median(inner)
    if typical <= 2:
        return _daily(dates, source)
    if 6 <= typical <= 8 and inner.min() >= 3 and np.mean((inner >= 4) & (inner <= 10)) >= 0.9:
        return _weekly(dates, source, stamps)
    is_month = (inner >= 25) & (inner <= 36)
    is_four_weeks = len(inner) > 3 and (inner[is_month] == 28).all()
    if inner.min() >= 20 and is_month.mean() >= 0.9 and not is_four_weeks:
        return _monthly(dates, stamps)
    raise _irregular(dates, source)


def _daily(dates: Dates, source: str) -> Periods:
    gaps, weekdays = np.diff(dates).astype(int), np.bincount(_weekdays(dates), minlength=7)
    is_open = weekdays >= 0.4 * weekdays.max()
    if len(dates) < 15:
        is_open = np.arange(7) < (7 if weekdays[5:].all() else 5)
    is_usual, is_week_or_more = gaps <= _LONGEST["daily"], gaps >= 6
    open_days = np.busday_count(dates[:-1], dates[1:], weekmask=is_open)[is_usual].sum()
    filled = is_usual.sum() / max(open_days, 1)
    turns_coarse = (is_week_or_more[2:] & is_week_or_more[1:-1] & is_week_or_more[:-2]).any()
    if is_open.sum() < 5 or filled < 0.8 or turns_coarse or (~is_usual).sum() > max(2, len(gaps) / 100):
        raise _irregular(dates, source)
    # Holidays take up to 8% of an exchange's weekdays. A calendar that departs further is counted as it is.
    is_standard = 0.91 <= filled <= 1.04 or len(dates) < 100
    per_year = _PER_YEAR[int(is_open.sum())] if is_standard else float(round(filled * is_open.sum() * 365.25 / 7))
    return _joined("daily", per_year, np.busday_offset(dates, -1, "forward", weekmask=is_open), dates)


def _weekly(dates: Dates, source: str, stamps: Stamps | None) -> Periods:
    usual = np.bincount(_weekdays(dates)).argmax()
    sundays = np.busday_offset(dates + _DAY, 0, "forward", weekmask="Sun")
    are_starts = stamps == "start" and usual in (0, 6)
    if are_starts and len(np.unique(sundays)) < len(dates):
        raise DataError(f"{source} has two rows for one week. Delete the partial one, or check --stamps.")
    ends = sundays if are_starts else dates
    periods = _joined("weekly", 52.0, ends - 7 * _DAY, ends)
    return replace(periods, were_starts=bool(are_starts), may_be_starts=bool(usual == 0 and stamps is None))


def _monthly(dates: Dates, stamps: Stamps | None) -> Periods:
    months = dates.astype("datetime64[M]")
    days = (dates - months).astype(int) + 1
    are_early = np.mean(days <= 4) >= 0.8 and len(np.unique(months)) == len(months)
    are_starts = are_early and (stamps == "start" or (stamps is None and (days[1:] == 1).all()))
    firsts = months.astype(dates.dtype)
    ends = (months + 1).astype(dates.dtype) - _DAY if are_starts else dates
    month_before = (months - 1).astype(dates.dtype) + (dates - firsts)
    starts = firsts - _DAY if are_starts or np.median(days) >= 26 else month_before
    periods = _joined("monthly", 12.0, starts, ends)
    return replace(periods, were_starts=bool(are_starts), may_be_starts=bool(are_early and not (are_starts or stamps)))


def _joined(frequency: Frequency, per_year: float, usual_starts: Dates, ends: Dates) -> Periods:
    """Each period starts where the one before it ends. The first, and one after a gap, has its usual length."""
    follows = np.append(False, np.diff(ends).astype(int) <= _LONGEST[frequency])
    return Periods(frequency, per_year, np.where(follows, np.roll(ends, 1), usual_starts), ends)


def _weekdays(dates: Dates) -> NDArray[np.int64]:
    """0 for Monday to 6 for Sunday. Day 0 was a Thursday."""
    return (dates.astype(np.int64) + 3) % 7


def _irregular(dates: Dates, source: str) -> DataError:
    gaps = np.diff(dates).astype(int)
    return DataError(
        f"{source} is not daily, weekly or monthly: its dates are {gaps.min()} to {gaps.max():,} days apart, and "
        f"{np.median(gaps):g} at the median. Give a row to every period, those without a trade too, and check "
        "--date-order if you passed it."
    )
