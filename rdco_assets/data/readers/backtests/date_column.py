"""Finds the column of dates, and reads it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.core.units import Dates
from rdco_assets.data.readers.backtests.grid import Grid
from rdco_assets.data.readers.columns import FIELDS, key
from rdco_assets.data.readers.dates import MOST_STAMPS, is_date, parse_dates, read_stamp
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoTableError, Table

_DATE_NAME = re.compile("|".join((*FIELDS["date"], "(month|week|period)(end(ing)?)?|yyyymm(dd)?|(open|close)time")))
_DAY_NUMBER = re.compile(r"[1-6]\d{4}([.,]\d+)?")
_MONTH_NAME = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# Each way to write a month, and how to write its first day.
_MONTHS = {
    re.compile(r"((?:18|19|20|21)\d\d)[-/m]?(0[1-9]|1[0-2])(?:\.0)?", re.IGNORECASE): r"\1-\2-01",
    re.compile(r"(0?[1-9]|1[0-2])[-/]((?:18|19|20|21)\d\d)"): r"\2-\1-01",
    re.compile(rf"({_MONTH_NAME})[-/ ](\d\d|\d{{4}})", re.IGNORECASE): r"1 \1 \2",
}


@dataclass(frozen=True, order=True)
class Likeness:
    """How like dates a column's first cells are. Of two columns, the greater holds the dates."""

    is_named: bool
    stamps: int

    @classmethod
    def of(cls, cells: Sequence[str], names: Iterable[str]) -> "Likeness":
        is_named = any(map(is_date_name, names))
        stamps = sum(is_stamp(cell, is_named=is_named) for cell in cells)
        return cls(is_named and stamps > 0, stamps)


def is_date_name(name: str) -> bool:
    return _DATE_NAME.fullmatch(key(name)) is not None


def is_stamp(cell: str, *, is_named: bool) -> bool:
    """Whether a cell is a date or a month. A spreadsheet's day number is one only in a column that `is_named` so."""
    return is_date(cell) or _first_day(cell) is not None or (is_named and _DAY_NUMBER.fullmatch(cell) is not None)


def no_dates(source: str) -> NoTableError:
    return NoTableError(
        f"{source} has no column of dates beside columns of numbers. Save it with a header, the dates down its first "
        "column as YYYY-MM-DD, and a column for each series."
    )


def distinct_stamps(cells: pl.Series, source: str) -> pl.Series:
    """Each stamp once, in the order of the rows."""
    distinct = cells.drop_nulls().unique(maintain_order=True)
    if len(distinct) > MOST_STAMPS:
        raise _intraday(source)
    return distinct


def read_dates(grid: Grid, options: ReadOptions) -> Dates:
    """The date of each row. A month is read as its last day."""
    cells = grid.column(grid.date)
    if cells.has_nulls():
        raise grid.error(cells.is_null().arg_true()[0], "the date is missing. Fill it in, or delete the row.")
    distinct = distinct_stamps(cells, grid.source)
    texts = distinct.cast(pl.String).to_list()
    first_days = [_first_day(text) for text in texts]
    are_months = all(first_days)
    stamps = pl.DataFrame({"date": first_days if are_months else texts, "line": map(grid.line, cells.arg_unique())})
    table = Table(grid.source, stamps, grid.unit, grid.point_is_usual, "returns")
    days = parse_dates(table, "date", options)
    table.refuse(days.is_null(), "the date cannot be read. Write every date as YYYY-MM-DD, or check --date-order.")
    if days.n_unique() < len(days) and len({read_stamp(text)[1] for text in texts} - {None}) > 1:
        raise _intraday(grid.source)
    days = days.dt.month_end() if are_months else days
    return np.asarray(cells.replace_strict(distinct, days).to_numpy(), "datetime64[D]")


def _first_day(cell: str) -> str | None:
    """The first day of the month that `cell` names, if it names one."""
    return next((month.expand(day) for shape, day in _MONTHS.items() if (month := shape.fullmatch(cell))), None)


def _intraday(source: str) -> DataError:
    return DataError(f"{source} has several times a day. Compound it to daily, weekly or monthly values first.")
