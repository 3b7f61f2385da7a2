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

    def has_names(row: Sequence[str]) -> bool:
        return any(cell for place, cell in enumerate(row) if place != date)

    dated = [number for number, row in enumerate(top) if is_stamp(_cell(row, date), is_named=likeness.is_named)]
    named = [number for number, row in enumerate(top) if has_names(row) and number not in dated]
    end = next((number for number in dated if named and number > named[0]), None)
    if end is None or (end > dated[0] and len(top[dated[0]]) >= len(top[end]) and has_names(top[dated[0]])):
        raise NoTableError(f"{source} has no header above its first date. Add a row that names the columns.")
    last = max(number for number in named if number < end)
    names = list(top[last])
    # R's write.table leaves out the cell above its row names.
    if len(names) == len(top[end]) - 1 and top[end][-1] and not is_date_name(_cell(names, date)):
        names.insert(0, "")
    width = max(place for row in (names, top[end][: len(names)]) for place, cell in enumerate(row, start=1) if cell)
    places = [place for place in range(date + 1, width) if names[place]]

    has_index_row = any(_cell(row, date) for row in top[last + 1 : end])
    is_plain = not has_index_row and key(_cell(names, date)) in ("date", "dates", "datetime", "timestamp")
    rows = [names]
    for row in reversed(top[:last]):
        filled = [bool(_cell(row, place)) for place in places]
        is_unclear = len({tuple(_cell(below, place) for below in rows) for place in places}) < len(places)
        is_level = any(filled) and (has_index_row or is_unclear or (all(filled) and len(places) > 1))
        if not is_level or any(row[width:]) or _cell(row, date).startswith("#"):
            break
        # Merged cells hold their text in the first column only.
        is_merged = is_sheet or (is_unclear and sum(filled) <= len(places) / 2)
        cells = [_cell(row, place) for place in range(width)]
        rows.insert(0, cells[: date + 1] + _spread(cells[date + 1 :]) if is_merged else cells)

    levels = [_cell(row, date) for row in rows]
    if is_plain or (len(rows) == 1 and not has_index_row):
        levels[-1] = ""
    title = "\n".join(" ".join(row).strip() for row in top[: last + 1 - len(rows)])
    labels = [tuple(_cell(row, place) for row in rows) for place in range(max(width, date + 1))]
    return TextHeader(labels, tuple(levels), date, likeness.is_named, top[last + 1 - len(rows) : end], end, title)


def _cell(row: Sequence[str], place: int) -> str:
    return row[place] if place < len(row) else ""


def _spread(cells: list[str]) -> list[str]:
    return pl.Series(cells, dtype=pl.String).replace("", None).forward_fill().fill_null("").to_list()
