"""Bars that were taken before their day's close, and bars whose day has not come."""

from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cache

import polars as pl

from rdco_assets.core.words import listed
from rdco_assets.data.calendar import NEW_YORK
from rdco_assets.data.readers.dates import read_stamp
from rdco_assets.data.readers.frequency import session_hours
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoRowsError, Table

# A day begins this long before it does in UTC, on the far side of the date line.
_EARLIEST_OFFSET = timedelta(hours=14)
# A finished bar may carry the time of its last trade.
_LAST_TRADE = timedelta(minutes=1)
# This many bars before the last show the times with which the source stamps finished ones.
_USUAL_BARS = 10


def finished_bars(rows: pl.DataFrame, table: Table, options: ReadOptions) -> pl.DataFrame:
    """`rows`, which are in order of symbol and date, less the unfinished ones. Raises for a date in the future."""
    unfinished = pl.repeat(False, rows.height, eager=True)
    if now := options.now:
        replace(table, cells=rows).refuse(
            rows["date"] > (now.astimezone(UTC) + _EARLIEST_OFFSET).date(),
            "the bar's date has not come yet. Correct the date, and check --date-order and this computer's clock.",
        )
        unfinished = (rows["date"] > now.astimezone(NEW_YORK).date()) | _is_open_at(now, rows["date"])
    if table.saved_at:
        unfinished |= _is_open_at(table.saved_at, rows["date"])
    if rows["stamp"].dtype != pl.Date and not options.resample:
        ends = (
            rows.with_row_index()
            .group_by("symbol")
            .agg(pl.col("index", "date").last(), pl.col("stamp").tail(_USUAL_BARS + 1).cast(pl.String))
        )
        live = [index for _, index, day, stamps in ends.iter_rows() if _is_live_quote(day, stamps)]
        unfinished = unfinished.scatter(live, True)
    if not unfinished.any():
        return rows
    if unfinished.all():
        raise NoRowsError(f"{table.source} has only bars that are unfinished. Download it again after the close.")
    for (day,), left_out in rows.filter(unfinished).sort("date", "symbol").group_by("date", maintain_order=True):
        whose = f" for {symbols}" if (symbols := listed(left_out["symbol"].unique(maintain_order=True))) else ""
        options.note(f"{table.source}: the bar of {day}{whose} was taken before the close, so it is left out.")
    return rows.filter(~unfinished)


def _is_open_at(moment: datetime, dates: pl.Series) -> pl.Series:
    """Whether each date is the day of `moment`, and that day had not closed."""
    day = moment.astimezone(NEW_YORK).date()
    same_day = dates == day
    return same_day & (same_day.any() and moment < _close(day))


def _is_live_quote(day: date, stamps: list[str]) -> bool:
    """Whether the last stamp is a time before the close at which no earlier bar is stamped, summer time aside."""
    *earlier, last = stamps
    if (clock := read_stamp(last)[1]) is None or (taken := _seconds(clock)) == 0 or not earlier:
        return False
    usual = {_seconds(read_stamp(stamp)[1] or time.min) for stamp in earlier}
    if any((taken - seconds) % 86_400 in (0, 3600, 82_800) for seconds in usual):
        return False
    return datetime.combine(day, clock, clock.tzinfo or NEW_YORK) < _close(day) - _LAST_TRADE


def _seconds(clock: time) -> int:
    return clock.hour * 3600 + clock.minute * 60 + clock.second


@cache
def _close(day: date) -> datetime:
    """When New York closes on `day`, or the day's end if it has no session."""
    closes = session_hours(day, day).filter(date=day)["closes"]
    return closes[0] if len(closes) else datetime.combine(day + timedelta(days=1), time.min, NEW_YORK)
