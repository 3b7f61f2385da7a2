"""Text tables: the encoding, the separator, the header and the rows around the data."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.columns import recognise, unrecognised
from rdco_assets.data.readers.table import Table

HEADER_LINES = 100
_HEADER_CHARACTERS = 200_000
_BATCH_LINES = 100_000
_SEPARATORS = ",;\t|"
_SUMMARY_LABEL = r"(?i)^(grand |sub)?(totals?|sum|average|mean|median|count|min(imum)?|max(imum)?)\b"
_NOTE_LABEL = r"^#(\s|$)|^\p{L}[\p{L} ]*:(\s|$)"
_ROWS_SCHEMA = pl.Schema({"line": pl.Int64(), "cells": pl.List(pl.String)})


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    width: int
    fields: dict[str, int]


def read_delimited(content: bytes, source: str, *, any_value: bool) -> Table:
    """The table in a CSV file or one of its relatives."""
    text = _decode(content).replace("\r\n", "\n").replace("\r", "\n")
    top = text[:_HEADER_CHARACTERS].split("\n")[:HEADER_LINES]
    header = _find_header(top, source, any_value=False) or (any_value and _find_header(top, source, any_value=True))
    if not header:
        raise _no_header(top, source)

    stream = io.StringIO(text)
    for _ in range(header.line):
        stream.readline()
    quoted = text.find('"', stream.tell()) >= 0
    batches = _quoted_rows(stream, header, source) if quoted else _plain_rows(stream, header)
    cells = pl.concat(_fields(rows, header, source) for rows in chain([pl.DataFrame(schema=_ROWS_SCHEMA)], batches))
    return Table(source, cells, "line", point_is_usual=header.separator == ",")


def _decode(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return content.decode("utf-32", "replace")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    for encoding, high_bytes in (("utf-16-le", content[1:200:2]), ("utf-16-be", content[:200:2])):
        if high_bytes.count(0) > len(high_bytes) / 2:
            return content.decode(encoding, "replace")
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _find_header(top: list[str], source: str, *, any_value: bool) -> _Header | None:
    """The first line that names a date and a value. One that leaves its dates unnamed is the second choice."""
    second_choice = None
    for number, line in enumerate(top, start=1):
        for separator in _SEPARATORS:
            names = _split(line, separator)
            if len(names) > 1 and (fields := recognise(names, source, any_value=any_value)):
                width = max(place for place, name in enumerate(names, start=1) if name.strip())
                header = _Header(number, separator, width, fields)
                if "date" in fields:
                    return header
                second_choice = second_choice or header
    return second_choice


def _no_header(top: list[str], source: str) -> DataError:
    start = "\n".join(top).strip()
    if not start:
        return DataError(f"{source} is empty. Download or export it again.")
    if re.match(r"<(!doctype|html|head|body|\?xml|!--|meta|script|div|table)", start, re.IGNORECASE):
        return DataError(f"{source} is an HTML or XML page, not a table. Download the data again as CSV.")
    if start.startswith(("{", "[")):
        return DataError(f"{source} is JSON, which is not read yet. Save the bars as CSV or Parquet.")
    if "\0" in start:
        return DataError(f"{source} is neither text nor Parquet. Save the bars as CSV or Parquet.")
    if {re.split(r"\W+", line.strip('"'))[0] for line in top[:3]} >= {"Price", "Ticker"}:
        return DataError(
            f"{source} has a header of several rows, which is not read yet. "
            "Save it with one header row, such as symbol,date,close."
        )
    widest = max((_split(line, separator) for line in top for separator in _SEPARATORS), key=len)
    return unrecognised(widest, source)


def _plain_rows(stream: io.StringIO, header: _Header) -> Iterator[pl.DataFrame]:
    first = header.line + 1
    while lines := list(islice(stream, _BATCH_LINES)):
        cells = pl.Series(lines).str.split(header.separator)
        yield pl.DataFrame([pl.int_range(first, first + len(lines), eager=True).alias("line"), cells.alias("cells")])
        first += len(lines)


def _quoted_rows(stream: io.StringIO, header: _Header, source: str) -> Iterator[pl.DataFrame]:
    # Spaces may follow a closing quote. A quote that never closes must be an error, or it would swallow later rows.
    padding = re.compile(rf'(?<=") +(?={re.escape(header.separator)}|$)')
    lines = (padding.sub("", line) if '" ' in line else line for line in stream)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    line = header.line + 1
    while True:
        numbers, records = [], []
        try:
            for record in islice(reader, _BATCH_LINES):
                numbers.append(line)
                records.append("\x1f".join(record))
                line = header.line + reader.line_num + 1
        except csv.Error:
            raise DataError(f"{source}, line {line}: a quote is not closed where its cell ends. Correct it.") from None
        if not records:
            return
        # Polars splits strings far faster than it takes in Python lists.
        yield pl.DataFrame({"line": numbers, "cells": pl.Series(records).str.split("\x1f")})


def _fields(rows: pl.DataFrame, header: _Header, source: str) -> pl.DataFrame:
    """The recognised cells of `rows`, less totals and notes such as `# text` or `Source: text`."""
    cells = pl.col("cells")

    def cell(place: int) -> pl.Expr:
        return cells.list.get(place, null_on_oob=True).str.strip_chars().replace("", None)

    label = cell(0).fill_null("")
    stamp = cell(header.fields.get("date", header.fields.get("index", 0))).fill_null("")
    is_total = label.str.contains(_SUMMARY_LABEL) & ~stamp.str.contains(r"\d")
    is_note = label.str.contains(_NOTE_LABEL)
    rows = rows.filter(~is_total, ~is_note)

    # A row of numbers with another width has its cells under the wrong names, or was cut short.
    spills = cells.list.slice(header.width).list.join("").str.strip_chars() != ""
    falls_short = cells.list.len().is_between(2, header.width - 1)
    has_number = cells.list.eval(pl.element().str.contains(r"^\W*\d[\d\W]*$")).list.any()
    ragged = rows.filter(spills | falls_short).filter(has_number, stamp.str.contains(r"\d") | spills)
    if ragged.height:
        line, found = ragged.row(0)
        fix = "Quote any cell that contains the separator" if len(found) > header.width else "Complete or delete it"
        raise DataError(f"{source}, line {line}: the row has {len(found)} cells, the header {header.width}. {fix}.")
    return rows.select("line", **{field: cell(place) for field, place in header.fields.items()})
