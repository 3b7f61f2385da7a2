"""Parses dates. Each distinct cell is parsed once, however many symbols share it."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time, timedelta

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.options import DateOrder, ReadOptions
from rdco_assets.data.readers.stamps import calendar_days, split_stamp, trading_days
from rdco_assets.data.readers.table import Table

_YEARS = range(1800, 2200)
_CENTURY_PIVOT = 50
# More distinct stamps than there are days in `_YEARS` cannot be daily bars.
MOST_STAMPS = 150_000
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), start=1) for length in (3, 4, len(name))
}

_PLAIN = {r"^(19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}$": "%Y-%m-%d", r"^(19|20)[0-9]{6}$": "%Y%m%d"}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+")
_YEAR_FIRST = re.compile(r"(\d{4})([-/. ]?)(\d\d)\2(\d\d)|(\d{4})[-/. ] ?(\d\d?)[-/. ] ?(\d\d?)\.?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")


@dataclass(frozen=True)
class _Readings:
    """What a cell means if the day comes first, and if the month does. Most spellings mean the same either way."""

    dmy: date | None = None
    mdy: date | None = None


def parse_dates(table: Table, field: str, options: ReadOptions) -> pl.Series:
    """The date of each row, null where the cell is not a date. One day-and-month order serves the whole table."""
    cells, order = table.cells[field], options.date_order
    if cells.dtype == pl.Date:
        return cells.set((~cells.dt.year().is_between(_YEARS[0], _YEARS[-1])).fill_null(False), None).alias("date")
    if (plain := _plain_dates(cells)) is not None:
        return plain
    distinct = cells.drop_nulls().unique(maintain_order=True)
    if len(distinct) > MOST_STAMPS:
        raise DataError(f"{table.source} has too many timestamps to be daily bars. Pass --resample.")
    # Small numbers in an unnamed index are row numbers, not a spreadsheet's day numbers.
    stamps = [read_stamp(text) for text in distinct.cast(pl.String)]
    readings = [_read(text, serials=field == "date", order=order) for text, _ in stamps]
    dmy = pl.Series([reading.dmy for reading in readings], dtype=pl.Date)
    mdy = pl.Series([reading.mdy for reading in readings], dtype=pl.Date)

    def refuse(wrong: pl.Series, problem: str) -> None:
        if wrong.any():
            table.refuse(cells.is_in(distinct.filter(wrong).implode()), problem)

    only_dmy, only_mdy = dmy.is_not_null() & mdy.is_null(), mdy.is_not_null() & dmy.is_null()
    if order is None and not (only_dmy | only_mdy).any():
        refuse(dmy != mdy, "the day or the month could come first. Pass --date-order dmy or --date-order mdy.")
    day_first = order == "dmy" if order else only_dmy.sum() > only_mdy.sum()
    refuse(
        only_mdy if day_first else only_dmy,
        f"the date does not fit the order {'dmy' if day_first else 'mdy'} that the file is read in. "
        "Use one order throughout, and check --date-order if you passed it.",
    )
    days = _days_meant(dmy if day_first else mdy, [clock for _, clock in stamps], table, options)
    known = pl.DataFrame({"cell": distinct, "date": days})
    return cells.alias("cell").to_frame().join(known, on="cell", how="left", maintain_order="left")["date"]


def read_stamp(cell: str) -> tuple[str, time | None]:
    """The text of a cell's date, and its time of day if it has one."""
    return split_stamp(_WEEKDAY.sub("", unicodedata.normalize("NFKC", cell[:80]).lower()))


def is_date(cell: str) -> bool:
    """Whether a cell spells out a date. A spreadsheet's day number does not."""
    return _read(read_stamp(cell)[0], serials=False, order="mdy") != _Readings()


def _days_meant(written: pl.Series, clocks: list[time | None], table: Table, options: ReadOptions) -> pl.Series:
    """The dates, with those that have a time of day moved to the day that they stand for."""
    timed = {
        place: (day, clock) for place, (day, clock) in enumerate(zip(written, clocks, strict=True)) if day and clock
    }
    if not timed:
        return written
    days, times = zip(*timed.values(), strict=True)
    if table.layout not in ("bars", "returns"):
        return written.scatter(list(timed), calendar_days(days, times))
    zone = None if options.resample else options.time_zone
    return written.scatter(list(timed), trading_days(days, times, zone, table.source))


def _plain_dates(cells: pl.Series) -> pl.Series | None:
    """The dates, found quickly, if all are written in one of the two commonest ways."""
    for shape, spelling in _PLAIN.items():
        if cells.dtype == pl.String and cells.str.contains(shape).all():
            return cells.str.to_date(spelling, strict=False).alias("date")
    return None


def _read(text: str, *, serials: bool, order: DateOrder | None) -> _Readings:
    if parts := _YEAR_LAST.fullmatch(text):
        first, separator, second, year = parts.groups()
        if len(year) == 2 and separator == "-" and order is None:
            return _Readings()  # 12-01-05 could also have its year first.
        return _Readings(_day(year, int(second), first), _day(year, int(first), second))
    day = _unambiguous_date(text, serials)
    return _Readings(day, day)


def _unambiguous_date(text: str, serials: bool) -> date | None:
    """The date in a spelling that leaves no doubt about day and month."""
    text = re.sub(r"^(\d+)\.0*$", r"\1", text)
    if parts := _YEAR_FIRST.fullmatch(text):
        year, month, day = (part for part in parts.groups() if part and part.isdigit())
        return _day(year, int(month), day)
    if serials and re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", text):
        return date(1899, 12, 30) + timedelta(days=int(text[:5]))

    words = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    months = [_MONTH_NUMBERS[word] for word in words if word in _MONTH_NUMBERS]
    numbers = [word for word in words if word.isdigit()]
    if (len(words), len(months), len(numbers)) != (3, 1, 2):
        return None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return _day(year, months[0], day)


def _day(year: str, month: int, day: str) -> date | None:
    full_year = int(year)
    if len(year) == 2:
        full_year += 1900 if full_year >= _CENTURY_PIVOT else 2000
    with suppress(ValueError, OverflowError):
        if full_year in _YEARS:
            return date(full_year, month, int(day))
    return None
