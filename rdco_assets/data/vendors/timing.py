"""Finds the newest finished session, and paces requests."""

import time as system
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache

from rdco_assets.data.calendar import NEW_YORK, sessions

TRADING_HOURS = time(9, 30), time(16)
LONGEST_CLOSURE = timedelta(days=31)


@dataclass(frozen=True)
class Clock:
    """`now` gives a time with a zone, and `sleep` takes seconds."""

    now: Callable[[], datetime] = lambda: datetime.now(UTC)
    sleep: Callable[[float], None] = system.sleep


class Pace:
    """Spaces requests evenly, so that a limit by the minute is never reached."""

    def __init__(self, clock: Clock, per_minute: float) -> None:
        self._clock, self._spacing = clock, 60 / per_minute
        self._last: datetime | None = None

    def wait(self) -> None:
        if self._last and 0 <= (passed := (self._clock.now() - self._last).total_seconds()) < self._spacing:
            self._clock.sleep(self._spacing - passed)
        self._last = self._clock.now()


def finished_session(now: datetime, delay: timedelta, not_before: time = time.min) -> date:
    """The newest session that closed at least `delay` ago, and on whose day New York's clocks are past `not_before`."""
    then = now.astimezone(UTC) - delay
    last = then.astimezone(NEW_YORK).date()
    return next(
        day
        for day in reversed(sessions(last - LONGEST_CLOSURE, last))
        if now >= datetime.combine(day, not_before, NEW_YORK) and _has_closed(day, then)
    )


def _has_closed(session: date, now: datetime) -> bool:
    """Only in trading hours does it matter whether it is a half day, which takes long to find out."""
    opens, closes = (datetime.combine(session, hour, NEW_YORK) for hour in TRADING_HOURS)
    return now >= closes or (now > opens and now >= _closes(session.year)[session])


@cache
def _closes(year: int) -> dict[date, datetime]:
    from exchange_calendars.exchange_calendar_xnys import XNYSExchangeCalendar

    closes = XNYSExchangeCalendar(start=f"{year}-01-01", end=f"{year}-12-31").closes
    return {session.date(): close.to_pydatetime() for session, close in closes.items()}
