"""Trading days of the New York Stock Exchange."""

from datetime import date
from zoneinfo import ZoneInfo

import numpy as np

from rdco_assets.core.exchange import calendars
from rdco_assets.core.units import Dates

NEW_YORK = ZoneInfo("America/New_York")


def sessions(first: date, last: date) -> list[date]:
    """The sessions from `first` to `last`, both included."""
    days: list[date] = session_dates(first, last).tolist()
    return days


def session_dates(first: date, last: date) -> Dates:
    """The same as `sessions`, as a `datetime64[D]` array."""
    days = np.arange(np.datetime64(first, "D"), np.datetime64(last, "D") + 1)
    return days[np.is_busday(days, busdaycal=calendars().actual)]


def sessions_after(day: date, count: int) -> list[date]:
    """The next `count` sessions, not counting `day`."""
    following = np.busday_offset(
        np.datetime64(day, "D"), np.arange(1, count + 1), "backward", busdaycal=calendars().actual
    )
    days: list[date] = following.tolist()
    return days
