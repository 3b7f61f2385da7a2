"""The rows under a header, less the totals and notes among them."""

import re
from collections.abc import Iterable

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.columns import key
from rdco_assets.data.readers.header import Header

ROWS_SCHEMA = pl.Schema({"line": pl.Int64(), "cells": pl.List(pl.String)})

SUMMARY_LABEL = r"(?i)^(grand |sub)?(totals?|sum|average|mean|median|count|min(imum)?|max(imum)?)\b"
_NOTE_LABEL = r"^#(\s|$)|^\p{L}[\p{L} ]*:(\s|$)"
# Yahoo's page lists these among its bars. They are in its adjusted close too.
_EVENT = r"(?i)^[\d.:/]+\s*(dividend|stock splits?|capital gains?)$"
# Other returns follow the first table in French's files, and a fund's other assets follow its stocks.
_NEXT_TITLES = {
    "returns": r"^\p{L}{3,}[^\d]*$",
    "membership": r"(?i)^(fixed.income|bonds?|short.term|cash|derivatives|futures|options|money market|other)\b",
}
_CELLS = pl.col("cells")
_MOST_NOTES = 1000


def needed_columns(batches: Iterable[pl.DataFrame], header: Header, where: str) -> pl.DataFrame:
    """`line` and the cells at `header.places`, from rows in `ROWS_SCHEMA`. `where` is like `a.csv, line`."""
    if header.names and header.layout in _NEXT_TITLES and (batches := list(batches)):
        batches = [_first_table(pl.concat(batches), header)]
    parts = [_needed_columns(rows, header, where) for rows in batches]
    return pl.concat(parts) if parts else _needed_columns(ROWS_SCHEMA.to_frame(), header, where)


def _first_table(rows: pl.DataFrame, header: Header) -> pl.DataFrame:
    """The rows above the title of a second table that repeats names of the header."""
    filled = _CELLS.list.eval(pl.element().str.strip_chars().str.to_lowercase().replace("", None).drop_nulls())
    names = list({name.lower() for row in header.names for name in row if name})
    texts = rows.select("line", filled).filter(_CELLS.list.len() > 0)
    repeats_header = _CELLS.list.set_intersection(names).list.len() >= min(2, len(names))
    is_short = _CELLS.list.len() <= max(2, len(names) // 2)
    is_title = is_short & _CELLS.list.first().str.contains(_NEXT_TITLES[header.layout]) & ~repeats_header
    leads_on = pl.when(~is_title).then(repeats_header).backward_fill()
    # Pages that are pasted one under another repeat the first title.
    is_new = ~_CELLS.list.join(" ").is_in([line.strip() for line in header.title.lower().splitlines()])
    titles = texts.filter(is_title & leads_on & is_new)
    return rows.filter(pl.col("line") < titles["line"][0]) if titles.height else rows


def _needed_columns(rows: pl.DataFrame, header: Header, where: str) -> pl.DataFrame:
    label = _cell(0).fill_null("")
    rows = rows.filter(~label.str.contains(_NOTE_LABEL))
    is_list = header.layout in ("membership", "renames", "lots")
    stamp = _cell(header.fields.get("date", header.fields.get("index", 0))).fill_null("")
    spills = _CELLS.list.slice(header.width).list.join("").str.strip_chars() != ""
    if is_list:
        # MAX and SUM are tickers, so here a footer is known by being a total or a sentence.
        rows = rows.filter(~label.str.contains(r"(?i)^(grand |sub)?totals?\b"), ~_is_prose(label, header))
        for names in header.names:
            repeats = (_cell(place).eq_missing(names[place]) for place in header.places)
            rows = rows.filter(~pl.all_horizontal(repeats))
        ragged = rows.filter(spills)
    else:
        _refuse_other_header(rows.filter(~stamp.str.contains(r"\d")), header, where)
        if "adj_close" in header.fields:
            rows = rows.filter(~_cell(1).str.contains(_EVENT).fill_null(False))
        rows = rows.filter(~(label.str.contains(SUMMARY_LABEL) & ~stamp.str.contains(r"\d")))
        # A row of numbers with another width has its cells under the wrong names, or was cut short.
        falls_short = _CELLS.list.len().is_between(2, header.width - 1)
        # Of tables side by side, the later ones may have ended.
        if len(starts := {fields["date"] for fields in header.symbols.values() if "date" in fields}) > 1:
            falls_short &= ~_CELLS.list.len().is_in([start - gap for start in starts for gap in (0, 1)])
        has_number = _CELLS.list.eval(pl.element().str.contains(r"^\W*\d[\d\W]*$")).list.any()
        ragged = rows.filter(spills | falls_short).filter(has_number, stamp.str.contains(r"\d") | spills)
    if ragged.height:
        line, found = ragged.row(0)
        fix = "Quote any cell that contains the separator" if len(found) > header.width else "Complete or delete it"
        raise DataError(f"{where} {line}: the row has {len(found)} cells, the header {header.width}. {fix}.")
    return rows.select("line", *(_cell(place).alias(str(place)) for place in header.places))


def _refuse_other_header(undated: pl.DataFrame, header: Header, where: str) -> None:
    """Raises if a second header has other columns. Exports pasted one under another may repeat the first."""
    known = [[key(name) for name in row if name] for row in header.names]
    place = header.fields.get("date")
    labels = {key(row[place]) for row in header.names if place is not None and place < len(row)} - {""}
    for line, cells in undated.unique("cells", keep="first", maintain_order=True).head(_MOST_NOTES).iter_rows():
        names = [key(cell) for cell in cells if cell and cell.strip()]
        is_header = len(names) > 1 and labels & set(names) and not re.search(r"\d{4}", " ".join(names))
        if is_header and names not in known:
            raise DataError(f"{where} {line}: a second header has other columns. Save each table as its own file.")


def _cell(place: int) -> pl.Expr:
    return _CELLS.list.get(place, null_on_oob=True).str.strip_chars().replace("", None)


def _is_prose(label: pl.Expr, header: Header) -> pl.Expr:
    """Whether a row starts with several words, where a ticker or date belongs or with nothing beside them."""
    worded = label.str.contains(r"\p{Ll}\S*\s+\S*\p{Ll}|^(\S+\s+){4}\S") & ~label.str.contains(r"^\W*\d")
    if header.places.get(0) in ("symbol", "old"):
        return worded
    return worded & (_CELLS.list.slice(1).list.join("").str.strip_chars() == "")
