"""The New York Stock Exchange's holidays, and what its published schedule says of the days ahead."""

from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import cache_from_source
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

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
    """Loading the library and its rules would take a tenth of a short command, so its holidays are kept on disk."""
    kept = Path(cache_from_source(__file__)).with_name(f"holidays-{version('exchange_calendars')}-{_FIRST}-{_LAST}.npz")
    try:
        with np.load(kept) as file:
            regular, closures = file["regular"], file["closures"]
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):  # Absent, or torn, which its checksums show.
        regular, closures = _holidays()
        with suppress(OSError):
            np.savez(kept, regular=regular, closures=closures)
    return Calendars(np.busdaycalendar(holidays=regular), np.busdaycalendar(holidays=np.append(regular, closures)))


def _holidays() -> tuple[Dates, Dates]:
    """The regular ones, and the closures."""
    from exchange_calendars.exchange_calendar_xnys import XNYSExchangeCalendar

    # Only its rules are read. Its constructor would work out every session's opening and closing times.
    calendar = object.__new__(XNYSExchangeCalendar)
    regular = [day.date() for day in calendar.regular_holidays.holidays(_FIRST, _LAST)]
    closures = [day.date() for day in calendar.adhoc_holidays]
    return np.array(regular, "datetime64[D]"), np.array(closures, "datetime64[D]")


def next_scheduled(dates: Dates) -> Dates:
    """The first scheduled session after each date."""
    return np.busday_offset(dates.astype("datetime64[D]"), 1, "backward", busdaycal=calendars().scheduled)


def sessions_left_in_month(dates: Dates) -> NDArray[np.int64]:
    """How many scheduled sessions follow each date in its month."""
    days, next_months = dates.astype("datetime64[D]"), dates.astype("datetime64[M]") + 1
    return np.asarray(np.busday_count(days + 1, next_months.astype(days.dtype), busdaycal=calendars().scheduled))
