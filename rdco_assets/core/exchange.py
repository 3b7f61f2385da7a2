"""The New York Stock Exchange's holidays, and what its published schedule says of the days ahead."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.units import Dates

# The library's default bounds follow the clock. Outside these, every weekday counts as a session.
_FIRST = "1950-01-01"
_LAST = "2060-12-31"


class Calendars(NamedTuple):
    """`scheduled` closes for regular holidays. `actual` also closes for storms and the like, which nobody foresaw."""

    scheduled: np.busdaycalendar
    actual: np.busdaycalendar


@cache
def calendars() -> Calendars:
    from exchange_calendars.exchange_calendar_xnys import XNYSExchangeCalendar

    # Only its rules are read. Its constructor would work out every session's opening and closing times.
    calendar = object.__new__(XNYSExchangeCalendar)
    regular = [day.date() for day in calendar.regular_holidays.holidays(_FIRST, _LAST)]
    closures = [day.date() for day in calendar.adhoc_holidays]
    return Calendars(np.busdaycalendar(holidays=regular), np.busdaycalendar(holidays=regular + closures))


def next_scheduled(dates: Dates) -> Dates:
    """The first scheduled session after each date."""
    return np.busday_offset(dates.astype("datetime64[D]"), 1, "backward", busdaycal=calendars().scheduled)


def sessions_left_in_month(dates: Dates) -> NDArray[np.int64]:
    """How many scheduled sessions follow each date in its month."""
    days, next_months = dates.astype("datetime64[D]"), dates.astype("datetime64[M]") + 1
    return np.asarray(np.busday_count(days + 1, next_months.astype(days.dtype), busdaycal=calendars().scheduled))
