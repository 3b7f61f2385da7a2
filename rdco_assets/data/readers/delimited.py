"""Text tables: the encoding, the separator and the quotes."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.body import needed_columns
from rdco_assets.data.readers.header import HEADER_ROWS, find_header
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoTableError, Table

_HEADER_CHARACTERS = 200_000
_BATCH_LINES = 50_000
_BATCH_CHARACTERS = 2**23
SEPARATORS = ",;\t|"
# A spreadsheet that expects another separator puts each line in one cell, and quotes that cell when it saves it.
_LINE_IN_A_CELL = re.compile(r'^"((?:[^"\n]|"")*+)"[,;\t]*$', re.MULTILINE)
_SPACED_HEADER = re.compile(r'^[ "]*date"? [^,;\t|\n]{0,200}\bclose\b[^,;\t|\n]*$', re.M | re.I)
_MISREAD_BOM = codecs.BOM_UTF8.decode("cp1252")


def read_delimited(text: str, source: str, options: ReadOptions) -> Table:
    """The table in a CSV file or one of its relatives."""
    text = plain_lines(text)
    try:
        return _read(text, source, options)
    except NoTableError:
        if _SPACED_HEADER.search(text[:_HEADER_CHARACTERS]):
            raise DataError(f"{source} has only spaces between its columns. Save the table as CSV or xlsx.") from None
        if not _LINE_IN_A_CELL.search(text[:_HEADER_CHARACTERS]):
            raise
    return _read(unquoted_lines(text), source, options)


def plain_lines(text: str) -> str:
    """The text with one kind of line ending."""
    return text.replace("\r\n", "\n").replace("\r", "\n").removeprefix(_MISREAD_BOM)


def unquoted_lines(text: str) -> str:
    """The text with each line that a spreadsheet left in one cell taken out of its quotes."""
    return _LINE_IN_A_CELL.sub(lambda cell: cell[1].replace('""', '"'), text)


def _read(text: str, source: str, options: ReadOptions) -> Table:
    lines = text[:_HEADER_CHARACTERS].split("\n", HEADER_ROWS)[:HEADER_ROWS]
    separators = [separator for separator in SEPARATORS if any(separator in line for line in lines)] or [","]
    header = find_header([[split_line(line, separator) for line in lines] for separator in separators], source, options)
    separator = separators[header.reading]
    columns = needed_columns(rows_below(lines[: header.end], text, separator, source), header, f"{source}, line")
    return header.table(source, columns, "line", point_is_usual=separator == ",")


def rows_below(above: Sequence[str], text: str, separator: str, source: str) -> Iterator[pl.DataFrame]:
    """The `line` and `cells` of each row of `text`, in batches. `above` are its first lines, which are left out."""
    start = sum(len(line) + 1 for line in above)
    pieces = _pieces(text, start)
    others = SEPARATORS.replace(separator, "")
    if above and above[-1].endswith(tuple(others)):
        # Empty cells, beside lines left unsplit.
        pieces = ([line.rstrip(others) for line in piece] for piece in pieces)
    if text.find('"', start) >= 0:
        return _quoted_rows(chain.from_iterable(pieces), len(above), separator, source)
    return _plain_rows(pieces, len(above), separator)


def split_line(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return []


def _pieces(text: str, start: int) -> Iterator[list[str]]:
    """The lines from `start` on, a few megabytes at a time, so that the text is never copied whole."""
    while start < len(text):
        end = text.find("\n", start + _BATCH_CHARACTERS) + 1 or len(text)
        yield text[start:end].removesuffix("\n").split("\n")
        start = end


def _plain_rows(pieces: Iterator[list[str]], above: int, separator: str) -> Iterator[pl.DataFrame]:
    first = above + 1
    for lines in pieces:
        cells = pl.Series(lines).str.split(separator)
        yield pl.DataFrame([pl.int_range(first, first + len(lines), eager=True).alias("line"), cells.alias("cells")])
        first += len(lines)


def _quoted_rows(stream: Iterator[str], above: int, separator: str, source: str) -> Iterator[pl.DataFrame]:
    # Spaces may follow a closing quote. A quote that never closes must be an error, or it would swallow later rows.
    padding = re.compile(rf'(?<=") +(?={re.escape(separator)}|$)')
    lines = ((padding.sub("", line) if '" ' in line else line) + "\n" for line in stream)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    while True:
        numbers, records = [], []
        try:
            for record in islice(reader, _BATCH_LINES):
                numbers.append(line)
                records.append("\x1f".join(record))
                line = above + reader.line_num + 1
        except csv.Error:
            raise DataError(f"{source}, line {line}: a quote is not closed where its cell ends. Correct it.") from None
        if not records:
            return
        # Polars splits strings far faster than it takes in Python lists.
        yield pl.DataFrame({"line": numbers, "cells": pl.Series(records).str.split("\x1f")})
