"""Finds the header among a file's first rows, and what kind of table it heads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers import list_columns, panels
from rdco_assets.data.readers.columns import CLOSES, FIELDS, find, one_each, recognise, recognise_raw
from rdco_assets.data.readers.file_names import is_ticker, symbol_in_name, symbol_in_title
from rdco_assets.data.readers.headerless import bar_fields
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.return_columns import is_factor_library, return_columns
from rdco_assets.data.readers.table import Layout, NoTableError, Table
from rdco_assets.data.series import BILL_RATE, VIX

HEADER_ROWS = 100

# A file's first rows, cut into trimmed cells.
Top = Sequence[Sequence[str]]

# A header takes up to three rows, and the first rows of data show which columns hold dates.
_ROWS_SEEN = 6
_BAR_KINDS = (None, "bars", "vix", "rates")
_RETURNS = re.compile(r"\breturns\b", re.IGNORECASE)
_NUMBER = re.compile(r"\W*\d[\d\W]*([TeE][\d\W]+Z?)?")


@dataclass(frozen=True)
class Header:
    """`end` counts the rows down to the header's last. `fields` and each of `symbols` give the places of columns.

    `reading` is which of the tops given to `find_header` it was found in, and `names` are its rows.
    """

    layout: Layout
    fields: dict[str, int]
    symbols: dict[str, dict[str, int]] = field(default_factory=dict)
    named: str | None = None
    is_wide: bool = False
    is_raw: bool = False
    end: int = 1
    width: int = 1
    title: str = ""
    reading: int = 0
    names: Top = ()

    @property
    def places(self) -> dict[int, str]:
        """The field of each column that is needed."""
        return {place: name for fields in (self.fields, *self.symbols.values()) for name, place in fields.items()}

    def table(self, source: str, columns: pl.DataFrame, unit: Literal["line", "row"], *, point_is_usual: bool) -> Table:
        """The table in `columns`, which has `line` and a column named after each of `places`."""

        def part(fields: dict[str, int]) -> pl.DataFrame:
            return pl.DataFrame([columns["line"], *(columns[str(place)].alias(name) for name, place in fields.items())])

        parts = [part(self.fields | fields).with_columns(symbol=pl.lit(name)) for name, fields in self.symbols.items()]
        cells = pl.concat(parts, how="diagonal_relaxed", rechunk=True) if parts else part(self.fields)
        return Table(
            source, cells, unit, point_is_usual, self.layout, self.title, self.named, self.is_wide, self.is_raw
        )


def find_header(tops: Sequence[Top], source: str, options: ReadOptions) -> Header:
    """The first row that is plainly a header, else the first that could be one. Each top is one way to cut the rows."""
    for header_in in (_certain_header, _possible_header):
        for number, reading in _text_rows(tops):
            top = tops[reading]
            title = "\n".join(" ".join(row) for row in top[:number])
            if header := header_in(top[number : number + _ROWS_SEEN], title, source, options):
                rows = top[number : number + header.end]
                if header.symbols:
                    panels.check_one_date(rows, {*header.places, *header.fields.values()}, source)
                width = max(place for row in rows for place, name in enumerate(row, start=1) if name)
                named = header.named or symbol_in_title(title)
                end = number + header.end
                return replace(header, end=end, width=width, title=title, named=named, reading=reading, names=rows)
    if options.dated and tops and all(is_ticker(cell) for row in tops[0] for cell in row if cell):
        return Header("membership", {"symbol": 0}, end=0)
    if options.kind in _BAR_KINDS and (header := _no_header(tops)):
        return header
    raise _unrecognised(tops, source, options)


def _text_rows(tops: Sequence[Top]) -> Iterator[tuple[int, int]]:
    """The rows that hold no numbers or dates, top down, each first in the reading that gives it most cells."""
    for number in range(max(map(len, tops), default=0)):
        for reading in sorted(range(len(tops)), key=lambda reading: -len(tops[reading][number])):
            cells = [cell for cell in tops[reading][number] if cell]
            if sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) * 2 < len(cells):
                yield number, reading


def _certain_header(rows: Top, title: str, source: str, options: ReadOptions) -> Header | None:
    names, kind = rows[0], options.kind
    if kind == "lots":
        return Header("lots", one_each(found, source)) if (found := list_columns.lots(names)) else None
    if kind == "returns" or (
        kind is None and is_factor_library(names, title) and not find(names, FIELDS).keys() & CLOSES
    ):
        panel = return_columns(names, source)
        return Header("returns", panel.fields, panel.symbols) if panel else None
    if kind in (None, "series") and (found := list_columns.custom_series(names, options)):
        return Header("series", one_each(found, source), named=names[found["value"][0]])
    if kind in _BAR_KINDS and (header := _bars(rows, source)) and "date" in header.fields:
        return header
    if kind in (None, "membership") and (found := list_columns.membership(names, options)):
        return Header("membership", one_each(found, source))
    if kind == "membership" and (panel := panels.wide(rows, source)):
        return Header("bars", panel.fields, panel.symbols, is_wide=True)
    if kind in (None, "renames") and (found := list_columns.renames(names)):
        return Header("renames", one_each(found, source))
    return None


def _possible_header(rows: Top, title: str, source: str, options: ReadOptions) -> Header | None:
    """Recognises the weaker kinds of header, which a title row can resemble."""
    names, kind = rows[0], options.kind
    if kind in _BAR_KINDS:
        any_value = kind is not None or symbol_in_name(source) in (VIX, BILL_RATE)
        if header := _bars(rows, source):
            if header.is_wide and kind is None and _RETURNS.search(title):
                raise DataError(f"{source} has a title about returns. Pass --kind returns, or --kind bars for prices.")
            return header
        if fields := recognise(names, source, any_value=any_value):
            return Header("bars", fields)
    # `Ticker,SPY` is a title.
    is_title = len(cells := [name for name in names if name]) == 2 and cells[1].isupper() and is_ticker(cells[1])
    if kind in (None, "membership") and not is_title and (found := list_columns.current_list(names)):
        return Header("membership", one_each(found, source))
    return None


def _bars(rows: Top, source: str) -> Header | None:
    names = rows[0]
    if fields := recognise_raw(names, source):
        return Header("bars", fields, is_raw=True)
    if panel := panels.side_by_side(rows, source) or panels.stacked(rows, source):
        return Header("bars", panel.fields, panel.symbols, end=panel.height)
    wide = panels.wide(rows, source)
    if panel := wide or (None if find(names, FIELDS).keys() & CLOSES else panels.joined(names, source)):
        return Header("bars", panel.fields, panel.symbols, is_wide=wide is not None)
    fields = recognise(names, source)
    return Header("bars", fields) if fields else None


def _no_header(tops: Sequence[Top]) -> Header | None:
    """Bars whose columns are known by their order. A title may lie above them."""
    for reading, top in enumerate(tops):
        start = next((number for number, row in enumerate(top) if sum(map(bool, row)) > 3), None)
        if start is not None and (fields := bar_fields(top[start:])):
            width = max(place for place, cell in enumerate(top[start], start=1) if cell)
            return Header("bars", fields, end=start, width=width, reading=reading)
    return None


def _unrecognised(tops: Sequence[Top], source: str, options: ReadOptions) -> NoTableError:
    problem = (
        "no header with a date column. Name its columns, at least date and close. For returns, pass --kind returns."
    )
    if options.kind == "membership":
        problem = (
            "no header of a membership list. Name its columns ticker,start,end or date,tickers or date,add,remove."
        )
    elif options.kind == "renames":
        problem = "no header of a list of renames. Name its columns old and new, and date if it has one."
    elif options.kind == "series":
        problem = "no header with a date and one value. Name its columns date, value and published."
    elif options.kind == "returns":
        problem = "no header with a date and returns. Name its columns date, and return or each series' name."
    elif options.kind == "lots":
        problem = "no header of tax lots. Name its columns date acquired, quantity, and cost per share or cost basis."
    elif find(list(chain.from_iterable(tops[way][row] for row, way in _text_rows(tops))), {"date": FIELDS["date"]}):
        problem = (
            "a date column but no close column. Name one close, or each column of closes after its ticker, "
            "or pass --kind: returns, or another kind if its only other column holds the values."
        )
    return NoTableError(f"{source} has {problem}")
