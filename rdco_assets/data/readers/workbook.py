"""The sheets of an xlsx workbook."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace

import fastexcel
import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers import limits
from rdco_assets.data.readers.body import needed_columns
from rdco_assets.data.readers.delimited import read_delimited
from rdco_assets.data.readers.entries import Entry, is_workbook, read_member, unpacking
from rdco_assets.data.readers.file_names import symbol_in_name
from rdco_assets.data.readers.header import HEADER_ROWS, find_header
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoRowsError, NoTableError, Table

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')


def read_workbook(content: bytes, entry: Entry, options: ReadOptions) -> list[Table]:
    """A table for each visible sheet that has one. Among several, a sheet named after a ticker holds that symbol."""
    tables, refusals = {}, []
    for sheet, source, rows in visible_sheets(content, entry):
        try:
            tables[sheet] = _table(rows, source, options)
        except NoTableError as refusal:
            refusals.append(refusal)
    if not tables:
        raise refusals[0] if refusals else NoRowsError(f"{entry.name} is empty. Download or export it again.")
    if len(tables) == 1 and symbol_in_name(entry.name):
        return list(tables.values())
    return [replace(table, named=table.named or symbol_in_name(sheet)) for sheet, table in tables.items()]


def visible_sheets(content: bytes, entry: Entry) -> Iterator[tuple[str, str, pl.DataFrame]]:
    """For each visible sheet with cells: its name, what messages call it, and its rows' `line` and `cells`."""
    _check_size(content, entry)
    try:
        book = fastexcel.read_excel(content)
        for sheet in book.sheet_names:
            if (rows := _rows(book, sheet)) is not None:
                yield sheet, entry.name if len(book.sheet_names) == 1 else f"{entry.name}, sheet {sheet}", rows
    except fastexcel.FastExcelError:
        raise DataError(f"{entry.name} is a damaged workbook. Open it in a spreadsheet and save it again.") from None


def unsplit_text(rows: pl.DataFrame) -> str | None:
    """The text file that a sheet holds, if the spreadsheet did not split it into columns."""
    is_unsplit = rows["cells"].list.len().max() == 1 and rows["cells"].list.first().str.contains(r"[,;\t|]").any()
    return "\n".join(rows["cells"].list.first()) if is_unsplit else None


def _check_size(content: bytes, entry: Entry) -> None:
    with unpacking(entry.name):
        archive = zipfile.ZipFile(io.BytesIO(content))
    if not is_workbook(archive):
        raise DataError(f"{entry.name} is a zip inside another archive. Unpack the outer one and import the folder.")
    size = sum(member.file_size for member in archive.infolist())
    limits.check_document_size(size, f"{entry.name}, unpacked,")
    if entry.allowance:
        entry.allowance.spend(size)
    # A sheet is loaded as a full rectangle, so one stray cell in its far corner would take all the memory.
    for member in archive.infolist():
        is_sheet = member.filename.startswith("xl/worksheets/")
        if is_sheet and (corner := _DIMENSION.search(read_member(archive, member, entry.name)[:4096])):
            width = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(corner[1])))
            if width * int(corner[2]) > limits.MAX_CELLS:
                raise DataError(
                    f"{entry.name} has a sheet that spans over {limits.MAX_CELLS:,} cells. "
                    "Delete stray cells far from the table, or save it as CSV."
                )


def _rows(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame | None:
    """The sheet's rows as lists of text, or None if it is hidden or empty."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if sheet.visible != "visible" or not sheet.height:
        return None
    # As text, a number is cut to nine decimals. It is taken whole wherever that happened.
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    cells = [
        pl.when(text.cast(pl.Float64, strict=False) != number)
        .then(number.cast(pl.String))
        .otherwise(text)
        .fill_null("")
        for text, number in zip(sheet.to_polars(), numbers, strict=True)
    ]
    return pl.select(cells=pl.concat_list(cells)).with_row_index("line", 1)


def _table(rows: pl.DataFrame, source: str, options: ReadOptions) -> Table:
    if (text := unsplit_text(rows)) is not None:
        return read_delimited(text, source, options)
    top = [[cell.strip() for cell in row] for row in rows["cells"].head(HEADER_ROWS).to_list()]
    header = find_header([top], source, options)
    # A remark beside the table shifts no cell, as it would in a text file.
    body = rows[header.end :].with_columns(pl.col("cells").list.head(header.width))
    return header.table(source, needed_columns([body], header, f"{source}, row"), "row", point_is_usual=True)
