"""Bars that are not daily: longer ones are refused, and shorter ones can be resampled."""

from dataclasses import replace
from datetime import date, timedelta
from zoneinfo import available_timezones

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.dates import parse_dates
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import Table

# The days between one bar and the next.
_SPACINGS = {"weekly": (6, 8), "monthly": (26, 35), "quarterly": (87, 95), "yearly": (360, 370)}
_FEWEST_GAPS = 4
_STAMP = (
    r"(?i)^(?<date>.+?)[T, ]+(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)? ?(?<half>[ap]m)?"
    r" ?(?<zone>Z|UTC|(?<sign>[+-])(?<hours>\d\d):?(?<minutes>\d\d)?)?$"
)
_UNIX = r"^\d{10}(\d{3}){0,3}(\.0*)?$"


def refuse_long_bars(dates: pl.Series, source: str) -> None:
    """Raises if four in five of the dates are a week, a month, a quarter or a year apart."""
    gaps = dates.unique().sort().diff().dt.total_days().drop_nulls()
    for name, (least, most) in _SPACINGS.items():
        if len(gaps) >= _FEWEST_GAPS and gaps.is_between(least, most).sum() >= 0.8 * len(gaps):
            raise DataError(
                f"{source} holds {name} bars, and rdco trades daily ones. Download daily bars, or pass --kind series "
                "to store the values as a custom series."
            )


def intraday_moments(table: Table, field: str, options: ReadOptions) -> pl.Series | None:
    """When each bar starts, in UTC, or None if the table has one time a day."""
    text = table.cells[field].cast(pl.String)
    if "clock" in table.cells.columns:
        clock = table.cells["clock"].cast(pl.String).str.zfill(6).str.replace(r"^(\d\d)(\d\d)(\d\d)$", "$1:$2:$3")
        text = text + " " + clock.str.replace(r"^0+(\d\d?:)", "$1")
    if text.str.contains(_UNIX).any():
        moments = pl.from_epoch(text.str.extract(r"^(\d{10})").cast(pl.Int64)).dt.replace_time_zone("UTC")
        return moments if moments.n_unique() > moments.dt.date().n_unique() else None

    parts = text.str.extract_groups(_STAMP).struct.unnest()
    dates = parse_dates(replace(table, cells=parts.select("date", line=table.cells["line"])), "date", options)
    if text.filter(dates.is_not_null()).n_unique() <= dates.drop_nulls().n_unique():
        return None

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False).fill_null(0)

    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * (half == "pm"))
    shown = pl.lit(dates).cast(pl.Datetime) + pl.duration(
        hours=hour, minutes=number("minute"), seconds=number("second")
    )
    offset = (number("hours") * 60 + number("minutes")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    moment = (shown - pl.duration(minutes=offset)).dt.replace_time_zone("UTC")
    if (parts["zone"].is_null() & dates.is_not_null()).any():
        if options.time_zone not in available_timezones():
            raise DataError(f"{table.source} has times in no known zone. Pass --time-zone, such as America/New_York.")
        local = shown.dt.replace_time_zone(options.time_zone, ambiguous="earliest", non_existent="null")
        moment = pl.when(pl.col("zone").is_null()).then(local.dt.convert_time_zone("UTC")).otherwise(moment)
    return parts.select(moment).to_series()


def resampled(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """One bar for each symbol and New York session, from rows whose `stamp` is the moment at which a bar starts.

    Bars outside regular hours are left out, and so is a first or last day that the file covers only in part.
    """
    rows = rows.unique(pl.exclude("line"), maintain_order=True).sort("symbol", "stamp", "line")
    stamp = pl.col("stamp")
    replace(table, cells=rows).refuse(
        rows.select("symbol", "stamp").is_duplicated(), "another bar has the same time. Delete the wrong one."
    )
    length = rows.select(stamp.unique().sort().diff().min()).item() or timedelta()
    rows = rows.with_columns(
        date=stamp.dt.convert_time_zone("America/New_York").dt.date(),
        file_start=stamp.min().over("symbol"),
        file_end=stamp.max().over("symbol") + length,
    )
    days = rows["date"].sort()
    hours = session_hours(days[0], days[-1]).cast({"opens": rows["stamp"].dtype, "closes": rows["stamp"].dtype})
    rows = rows.join(hours, on="date", maintain_order="left")
    if not (rows["stamp"] == rows["opens"]).any():
        raise DataError(
            f"{table.source} has no bar that starts at the New York open, so it cannot be resampled. "
            "Check --time-zone, and use bars of 30 minutes or less that are stamped with their start."
        )
    rows = rows.filter(stamp >= pl.col("opens"), stamp < pl.col("closes"))
    rows = rows.filter(pl.col("file_start") <= pl.col("opens"), pl.col("file_end") >= pl.col("closes"))
    if rows.is_empty():
        raise DataError(f"{table.source} covers no whole New York session. Download a longer stretch.")
    return rows.group_by("symbol", "date", maintain_order=True).agg(
        pl.col("line", "stamp", "open").first(),
        pl.col("high").max(),
        pl.col("low").min(),
        pl.col("close", "adj_close").last(),
        pl.when(pl.col("volume").count() > 0).then(pl.col("volume").sum()),
        pl.col("dividend", "gain").sum(),
        pl.col("split").filter(~pl.col("split").is_in([0.0, 1.0])).first(),
    )


def session_hours(first: date, last: date) -> pl.DataFrame:
    """When each New York session `opens` and `closes`, in UTC, for every `date` from before `first` to after `last`."""
    from exchange_calendars.exchange_calendar_xnys import XNYSExchangeCalendar

    margin = timedelta(days=10)
    schedule = XNYSExchangeCalendar(start=str(first - margin), end=str(last + margin)).schedule
    times = pl.DataFrame({"opens": pl.Series(schedule["open"]), "closes": pl.Series(schedule["close"])})
    return times.with_columns(date=pl.col("opens").dt.date())
