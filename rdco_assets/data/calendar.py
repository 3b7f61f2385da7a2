"""Trading days of the New York Stock Exchange."""

from datetime import date
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np

from rdco_assets.core.units import Dates

# The library's default bounds follow the clock. Outside these, every weekday counts as a session.
NEW_YORK = ZoneInfo("America/New_York")
_FIRST = "1950-01-01"
_LAST = "2060-12-31"


def sessions(first: date, last: date) -> list[date]:
    """The sessions from `first` to `last`, both included."""
    days: list[date] = session_dates(first, last).tolist()
    return days


def session_dates(first: date, last: date) -> Dates:
    """The same as `sessions`, as a `datetime64[D]` array."""
    days = np.arange(np.datetime64(first, "D"), np.datetime64(last, "D") + 1)
    return days[np.is_busday(days, busdaycal=_exchange())]


def sessions_after(day: date, count: int) -> list[date]:
    """The next `count` sessions, not counting `day`."""
    following = np.busday_offset(np.datetime64(day, "D"), np.arange(1, count + 1), "backward", busdaycal=_exchange())
    days: list[date] = following.tolist()
    return days


@cache
def _exchange() -> np.busdaycalendar:
    from exchange_calendars.exchange_calendar_xnys import XNYSExchangeCalendar

    calendar = XNYSExchangeCalendar(start=_FIRST, end=_LAST)
    # `calendar.sessions` keeps the regular holidays before 1970, which pandas lists only when asked by date.
    regular = calendar.regular_holidays.holidays(_FIRST, _LAST)
    return np.busdaycalendar(holidays=[day.date() for day in (*regular, *calendar.adhoc_holidays)])
