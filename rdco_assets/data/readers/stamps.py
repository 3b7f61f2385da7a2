"""Timestamps: their time of day, and the trading day that each stands for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from rdco_assets.core.errors import DataError
from rdco_assets.core.exchange import calendars
from rdco_assets.data.calendar import NEW_YORK

_TIME = re.compile(
    r"(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|[ecmp][sd]?t)? ?(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?$"
)
_UNIX = re.compile(r"(\d{9,10})(\d{3}){0,3}(\.0*)?")
_NAMED_OFFSETS = {"z": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "pst": -8, "pdt": -7}
_DAY = timedelta(days=1)
# New Zealand's midnight comes first, at 11:00 UTC.
_FIRST_MIDNIGHT = time(11)
_NEW_YORK_CLOSES = (time(13), time(16))
_EVENING = time(19)


@dataclass(frozen=True)
class _Stamp:
    day: date
    clock: time

    @property
    def moment(self) -> datetime:
        return datetime.combine(self.day, self.clock)

    @property
    def is_midnight(self) -> bool:
        return self.clock.replace(tzinfo=None) == time.min

    @property
    def is_utc_midnight_in_america(self) -> bool:
        return self.clock.tzinfo is not None and self.moment == datetime.combine(self.day + _DAY, time.min, UTC)

    @property
    def may_be_next_midnight(self) -> bool:
        """Whether it can be the start of the next day, further east."""
        clock = self.clock.replace(tzinfo=None)
        return clock >= _FIRST_MIDNIGHT and clock.minute % 30 == 0 and clock.second == 0

    @property
    def may_be_last_evening(self) -> bool:
        """Whether it can be the end of the day before, further west."""
        if self.clock.tzinfo is None or (self.is_midnight and self.clock.utcoffset()):
            return False
        return self.clock.replace(tzinfo=None) < _FIRST_MIDNIGHT and self.moment.astimezone(NEW_YORK).time() != time.min

    @property
    def is_doubtful(self) -> bool:
        """Whether another zone's midnight is as likely a meaning as the day that is written."""
        if self.clock.tzinfo is None or self.clock.minute or not self.may_be_next_midnight:
            return False
        if self.clock.utcoffset():
            return self.is_utc_midnight_in_america and self.clock.replace(tzinfo=None) >= _EVENING
        return self.moment.astimezone(NEW_YORK).time() not in _NEW_YORK_CLOSES


def split_stamp(text: str) -> tuple[str, time | None]:
    """The date part of a cell in lower case, and its time of day if it has one, with any offset from UTC."""
    if unix := _UNIX.fullmatch(text):
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(unix[1]))
        return str(moment.date()), moment.timetz()
    if not (parts := _TIME.search(text)):
        return text, None
    hour = int(parts["hour"]) % 12 + 12 * (parts["half"] == "pm") if parts["half"] else int(parts["hour"])
    offset = timedelta(hours=_NAMED_OFFSETS[parts["zone"]]) if parts["zone"] in _NAMED_OFFSETS else None
    if parts["sign"]:
        offset = timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"] or 0)) * int(f"{parts['sign']}1")
    try:
        clock = time(hour, int(parts["minute"]), int(parts["second"] or 0))
        return text[: parts.start()], clock if offset is None else clock.replace(tzinfo=timezone(offset))
    except ValueError:  # Such as 24:00.
        return text[: parts.start()], None


def named_zone(name: str) -> ZoneInfo:
    if name not in available_timezones():
        raise DataError(f"{name} is not a time zone. Pass --time-zone with a name such as America/New_York.")
    return ZoneInfo(name)


def trading_days(days: Sequence[date], clocks: Sequence[time], zone: str | None, source: str) -> list[date]:
    """The day that each daily bar's timestamp stands for. One rule serves them all, in summer and in winter.

    It is the day as written, unless weekends show that the stamps are another zone's midnights or evenings.
    """
    stamps = list(map(_Stamp, days, clocks))
    if zone is not None and not all(stamp.is_midnight for stamp in stamps):
        local = named_zone(zone)
        return [stamp.moment.astimezone(local).date() if stamp.clock.tzinfo else stamp.day for stamp in stamps]
    later = [stamp.day + _DAY * stamp.may_be_next_midnight for stamp in stamps]
    earlier = [stamp.day - _DAY * stamp.may_be_last_evening for stamp in stamps]
    weekends = _weekend_days(days)
    # Most vendors write a plain date as midnight, so one stray Saturday among those shows nothing.
    if weekends > all(stamp.is_midnight for stamp in stamps):
        for moved in (later, earlier):
            if 4 * _weekend_days(moved) < weekends:
                return moved
        return calendar_days(days, clocks)
    if not _weekend_days(later) and all(stamp.is_doubtful for stamp in stamps):
        if _closed_days(days) == _closed_days(later):
            raise DataError(
                f"{source} has too few bars to show whether its times are midnight in another time zone. "
                "Pass --time-zone with the zone in which each falls on its own day, such as America/New_York or UTC."
            )
        return min(list(days), later, key=_closed_days)
    return list(days)


def calendar_days(days: Sequence[date], clocks: Sequence[time]) -> list[date]:
    """The days as written, unless every stamp is midnight UTC shown in an American zone."""
    is_shown_early = all(_Stamp(day, clock).is_utc_midnight_in_america for day, clock in zip(days, clocks, strict=True))
    return [day + _DAY * is_shown_early for day in days]


def _weekend_days(days: Sequence[date]) -> int:
    return sum(day.weekday() > 4 for day in set(days))


def _closed_days(days: Sequence[date]) -> int:
    return int((~np.is_busday(np.array(days, "datetime64[D]"), busdaycal=calendars().actual)).sum())
