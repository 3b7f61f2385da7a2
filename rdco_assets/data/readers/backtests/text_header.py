"""Finds the header rows, and the dates under them, among the first rows of a text file or a sheet."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from rdco_assets.data.readers.backtests.date_column import Likeness, is_date_name, is_stamp, no_dates
from rdco_assets.data.readers.backtests.grid import Label
from rdco_assets.data.readers.columns import key
from rdco_assets.data.readers.header import Top
from rdco_assets.data.readers.table import NoTableError

# The dates are looked for in so many columns from the left.
DATE_PLACES = 50


@dataclass(frozen=True)
class TextHeader:
    """`rows` are the header's own, and `end` counts the rows above the first date. The rest is as in `Grid`."""

    labels: list[Label]
    levels: Label
    date: int
    is_date_named: bool
    rows: Top
    end: int
    title: str


def likeliest_dates(top: Top) -> tuple[Likeness, int]:
    """The column that is most like dates, and its place. Rows of one cell are passed over."""
    rows = [row for row in top if len(row) > 1]
    columns = [[_cell(row, place) for row in rows] for place in range(min(DATE_PLACES, max(map(len, rows), default=1)))]
    found = [Likeness.of(cells, cells) for cells in columns]
    return max(found), found.index(max(found))


def find_header(top: Top, source: str, *, is_sheet: bool) -> TextHeader:
    """One row of names, or a row for each parameter as pandas writes them, with or without the index's name below."""
    likeness, date = likeliest_dates(top)
    if not likeness.stamps:
        raise no_dates(source)
    dated = [number for number, row in enumerate(top) if is_stamp(_cell(row, date), is_named=likeness.is_named)]
    named = [number for number, row in enumerate(top) if _names(row, date) and number not in dated]
    end = next((number for number in dated if named and number > named[0]), None)
    if end is None or (end > dated[0] and len(top[dated[0]]) >= len(top[end]) and _names(top[dated[0]], date)):
        raise NoTableError(f"{source} has no header above its first date. Add a row that names the columns.")
    *above, last = (number for number in named if number < end)
    has_index_row = any(_cell(row, date) for row in top[last + 1 : end])
    # A row of units may lie under the names.
    units: Sequence[str] = ()
    if above and _is_plain(top[above[-1]], date) and _names(top[above[-1]], date) >= _names(top[end], date):
        units, last = (units, last) if _is_plain(top[last], date) else (top[last], above[-1])

    names = list(top[last])
    # R's write.table leaves out the cell above its row names.
    if len(names) == len(top[end]) - 1 and top[end][-1] and not is_date_name(_cell(names, date)):
        names.insert(0, "")
    width = max(place for row in (names, top[end][: len(names)]) for place, cell in enumerate(row, start=1) if cell)
    rows, first = _levels(top[:last], names[:width], date, has_index_row=has_index_row, is_sheet=is_sheet)
    levels = [_cell(row, date) for row in rows]
    if not has_index_row and (len(rows) == 1 or _is_plain(names, date)):
        levels[-1] = ""
    title = "\n".join(" ".join(row).strip() for row in top[:first])
    if _names(units, date) and all(cell.strip("()") == "%" for cell in units[date + 1 : width]):
        title += "\nin percent"
    labels = [tuple(_cell(row, place) for row in rows) for place in range(max(width, date + 1))]
    return TextHeader(labels, tuple(levels), date, likeness.is_named, top[first:end], end, title)


def _levels(above: Top, names: list[str], date: int, *, has_index_row: bool, is_sheet: bool) -> tuple[Top, int]:
    """The header's rows, which end with `names`, and the number of its first. What lies above that is a title."""
    places = [place for place in range(date + 1, len(names)) if names[place]]
    rows, first = [names], len(above)
    for number, row in reversed([(number, row) for number, row in enumerate(above) if any(row)]):
        filled = sum(bool(_cell(row, place)) for place in places)
        is_unclear = len({tuple(_cell(below, place) for below in rows) for place in places}) < len(places)
        if number < first - 1:
            is_level = filled == len(places) > 1 and (is_unclear or has_index_row)
        elif has_index_row:
            is_level = is_unclear or is_sheet or filled > len(places) / 2
        else:
            is_level = is_unclear or filled == len(places) > 1
        if not (filled and is_level) or any(row[len(names) :]) or _cell(row, date).startswith("#"):
            break
        # Merged cells hold their text in the first column only.
        is_merged = is_sheet or (is_unclear and filled <= len(places) / 2)
        cells = [_cell(row, place) for place in range(len(names))]
        rows.insert(0, cells[: date + 1] + _spread(cells[date + 1 :]) if is_merged else cells)
        first = number
    return rows, first


def _is_plain(row: Sequence[str], date: int) -> bool:
    """Whether the row names the dates, and so holds names and not a parameter."""
    return key(_cell(row, date)) in ("date", "dates", "datetime", "timestamp")


def _names(row: Sequence[str], date: int) -> int:
    """How many cells are filled beside the date's."""
    return sum(bool(cell) for place, cell in enumerate(row) if place != date)


def _cell(row: Sequence[str], place: int) -> str:
    return row[place] if place < len(row) else ""


def _spread(cells: list[str]) -> list[str]:
    return pl.Series(cells, dtype=pl.String).replace("", None).forward_fill().fill_null("").to_list()
