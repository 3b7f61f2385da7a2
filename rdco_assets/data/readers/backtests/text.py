"""A text file or a sheet as a grid: the first table's dated rows, under its header."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.core.words import listed
from rdco_assets.data.readers.backtests.date_column import distinct_stamps, is_stamp, no_dates
from rdco_assets.data.readers.backtests.grid import Grid, trimmed
from rdco_assets.data.readers.backtests.limits import check_shape, check_text
from rdco_assets.data.readers.backtests.text_header import DATE_PLACES, TextHeader, find_header, likeliest_dates
from rdco_assets.data.readers.body import SUMMARY_LABEL
from rdco_assets.data.readers.delimited import SEPARATORS, plain_lines, rows_below, split_line, unquoted_lines
from rdco_assets.data.readers.header import HEADER_ROWS

_LINE = re.compile(r"^.*$", re.MULTILINE)
_NUMBER = re.compile(r"\W*\d[\d\W]*([eE][+-]?\d+)?")
_CELLS = pl.col("cells")


def text_grid(text: str, source: str) -> Grid:
    """The table in a CSV file or one of its relatives."""
    text = plain_lines(text)
    if (separator := _separator(text)) is None and (separator := _separator(text := unquoted_lines(text))) is None:
        raise no_dates(source)
    check_text(source, cells=text.count(separator) + text.count("\n"))
    return rows_grid(pl.concat(rows_below([], text, separator, source)), source, separator)


def rows_grid(rows: pl.DataFrame, source: str, separator: str | None = None) -> Grid:
    """The table in rows of `line` and `cells`. Those of a sheet have no `separator`."""
    top = [[cell.strip() for cell in row] for row in rows["cells"].head(HEADER_ROWS).to_list()]
    header = find_header(top, source, is_sheet=separator is None)
    width, where = len(header.labels), f"{source}, {'line' if separator else 'row'}"
    body, notes = _dated_rows(rows[header.end :], header, source, where)
    check_shape(width, body.height, source)
    # A remark beside a sheet's table shifts no cell, as it would in a text file.
    spills = (_CELLS.list.slice(width).list.join("").str.strip_chars() != "") & (separator is not None)
    for line, found in body.filter(spills | (_CELLS.list.len() < width)).head(1).iter_rows():
        fix = "Quote any cell that contains the separator" if len(found) > width else "Complete or delete it"
        raise DataError(f"{where} {line}: the row has {len(found)} cells, the header {width}. {fix}.")
    cells, height = body["cells"].list.head(width).explode().rechunk(), body.height

    def load(places: Sequence[int]) -> list[pl.Series]:
        block = trimmed(cells.gather(np.add.outer(places, np.arange(height) * width).ravel()))
        return [block.slice(number * height, height) for number in range(len(places))]

    return Grid(
        source,
        header.labels,
        header.levels,
        header.date,
        height,
        load,
        lines=body["line"],
        unit="line" if separator else "row",
        point_is_usual=separator in (",", None),
        title=header.title,
        notes=tuple(notes),
    )


def _separator(text: str) -> str | None:
    """The separator that sets apart a column of dates, if one does."""
    lines = [line[0] for line, _ in zip(_LINE.finditer(text), range(HEADER_ROWS), strict=False)]
    found = {
        separator: likeliest_dates([split_line(line[: 100 * DATE_PLACES], separator) for line in lines])[0]
        for separator in SEPARATORS
    }
    best = max(found, key=lambda separator: (found[separator].stamps, found[separator].is_named))
    return best if found[best].stamps else None


def _dated_rows(rows: pl.DataFrame, header: TextHeader, source: str, where: str) -> tuple[pl.DataFrame, list[str]]:
    """The first table's rows that have a date, and notes on what else holds numbers."""
    stamps = rows["cells"].list.get(header.date, null_on_oob=True).str.strip_chars().fill_null("")
    known = [stamp for stamp in distinct_stamps(stamps, source) if is_stamp(stamp, is_named=header.is_date_named)]
    is_dated = stamps.is_in(known)
    dated = rows.filter(is_dated)
    others = rows.with_columns(stamp=stamps, dated_above=is_dated.cum_sum()).filter(~is_dated)
    others = others.filter(_CELLS.list.join("").str.strip_chars() != "")

    header_rows = [[cell for cell in row if cell] for row in header.rows]
    summaries, notes, title_at = [], [], None
    for line, cells, stamp, dated_above in others.iter_rows():
        texts = [text for cell in cells if (text := cell.strip())]
        has_numbers = any(_NUMBER.fullmatch(cell.strip()) for place, cell in enumerate(cells) if place != header.date)
        is_header = stamp == header.labels[header.date][0] and len(cells) > 1 and not has_numbers
        if texts in header_rows or is_header:
            if title_at == dated_above:
                notes.append(f"Read only the first table of {source}. Another has its header on line {line}.")
                dated = dated.head(dated_above)
                break
            if texts not in header_rows and dated_above < dated.height:
                raise DataError(f"{where} {line}: a second header has other columns. Save each table as its own file.")
        elif not has_numbers or texts[0].startswith("#"):
            # Pages that are pasted one under another repeat the first title.
            if " ".join(texts) not in header.title.splitlines():
                title_at = dated_above
        elif re.match(SUMMARY_LABEL, texts[0]) or (dated_above == dated.height and texts[0][0].isalpha()):
            summaries.append(texts[0])
        else:
            raise DataError(f"{where} {line}: the date is missing or cannot be read. Write it as YYYY-MM-DD.")
    if summaries:
        notes.append(f"Left out the rows of {source} that have no date: {listed(dict.fromkeys(summaries))}.")
    return dated, notes
