"""Tables inside JSON: records, columns or rows keyed by date, at any depth."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.columns import FIELDS, find, key
from rdco_assets.data.readers.file_names import is_ticker
from rdco_assets.data.readers.limits import MAX_CELLS
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoTableError, Table
from rdco_assets.data.readers.typed import read_frame

_Columns = dict[str, list[Any]]
_ROW_LABEL = re.compile(r"\d[\d\W]*(T[\d\W]+Z?)?")
_DEPTH = 6


def read_json(text: str, source: str, options: ReadOptions) -> list[Table]:
    """The tables in a JSON or JSON Lines file, each named after the symbol that it is filed under."""
    tables = []
    for symbol, frame in json_frames(text, source):
        with suppress(NoTableError):
            table = read_frame(frame.lazy(), source, options)
            tables.append(replace(table, named=table.named or symbol))
    if not tables:
        raise NoTableError(f"{source} is JSON with no table of dates and values. Download the data again.")
    return tables


def json_frames(text: str, source: str) -> Iterator[tuple[str | None, pl.DataFrame]]:
    """Each table's cells as text, with the symbol that it is filed under."""
    for symbol, columns in _tables(_load(text, source), None, _DEPTH):
        if len(set(map(len, columns.values()))) > 1:
            raise DataError(f"{source} has columns of different lengths. Download or export it again.")
        texts = [pl.Series(_text(name), map(_text, cells), pl.String) for name, cells in columns.items()]
        yield symbol, pl.DataFrame(texts)


def _load(text: str, source: str) -> object:
    # Numbers stay as they are written, and are parsed with every other format's.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    documents, blank = [], re.compile(r"\s*")
    end = len(text) - len(text.lstrip())
    try:
        while end < len(text):
            document, end = decoder.raw_decode(text, end)
            documents.append(document)
            end = gap.end() if (gap := blank.match(text, end)) else end
    except json.JSONDecodeError as error:
        raise DataError(f"{source}, line {error.lineno}: the JSON is broken or cut short. Download it again.") from None
    return documents


def _tables(node: object, symbol: str | None, depth: int) -> Iterator[tuple[str | None, _Columns]]:
    if depth < 0 or not node:
        return
    if isinstance(node, list):
        if all(isinstance(item, dict) for item in node) and _is_record(node[0]):
            yield symbol, _from_records(node)
        else:
            for item in node:
                yield from _tables(item, symbol, depth - 1)
    elif isinstance(node, dict):
        symbol = _symbol(node) or symbol
        if columns := _columns(node):
            yield symbol, columns
        else:
            for name, child in node.items():
                yield from _tables(child, name if name.isupper() and is_ticker(name) else symbol, depth - 1)


def _is_record(node: Mapping[str, Any]) -> bool:
    """Whether `node` is one row: its date is a single value, or it has no date and holds no further structure."""
    if dates := _date_keys(node):
        return not isinstance(node[dates[0]], list | dict)
    return not any(isinstance(value, list | dict) for value in node.values())


def _columns(node: dict[str, Any]) -> _Columns | None:
    """The table that `node` itself is, in one of the orientations that pandas and web services write."""
    names, rows, values = node.get("columns"), node.get("data"), list(node.values())
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        columns = _from_records([dict(zip(map(str, names), row, strict=False)) for row in rows])
        return columns | {"index": node["index"]} if isinstance(node.get("index"), list) else columns
    if all(isinstance(value, dict) and value for value in values):
        if all(map(_ROW_LABEL.fullmatch, node)):
            return {"index": list(node)} | _from_records(values)
        labels = list(values[0])
        if all(map(_ROW_LABEL.fullmatch, labels)) and not isinstance(values[0][labels[0]], dict):
            labels = list(dict.fromkeys(label for value in values for label in value))
            _check_cells(len(node), len(labels))
            return {"index": labels} | {name: [cells.get(label) for label in labels] for name, cells in node.items()}
    if any(_is_column(node[name]) for name in _date_keys(node)):
        return dict(_nested_columns(node, _DEPTH))
    return None


def _nested_columns(node: object, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if depth and isinstance(node, list) and len(node) == 1:
        yield from _nested_columns(node[0], depth - 1)
    elif depth and isinstance(node, dict):
        for name, child in node.items():
            if _is_column(child):
                yield name, child
            elif not key(name).startswith("meta"):
                yield from _nested_columns(child, depth - 1)


def _is_column(node: object) -> bool:
    return isinstance(node, list) and bool(node) and not isinstance(node[0], list | dict)


def _date_keys(node: Mapping[str, Any]) -> list[str]:
    names = [name for name in node if name != "data"]
    return [names[place] for place in find(names, {"date": FIELDS["date"]}).get("date", [])]


def _from_records(records: Sequence[Mapping[str, Any]]) -> _Columns:
    names = dict.fromkeys(name for record in records for name in record)
    _check_cells(len(names), len(records))
    return {name: [record.get(name) for record in records] for name in names}


def _check_cells(width: int, height: int) -> None:
    if width * height > MAX_CELLS:
        raise DataError(f"A table in the JSON has over {MAX_CELLS:,} cells. Split it, or save it as Parquet.")


def _symbol(node: Mapping[str, Any]) -> str | None:
    """The symbol beside a table, or in its metadata."""
    metadata = [child for name, child in node.items() if key(name).startswith("meta") and isinstance(child, dict)]
    pairs = (pair for mapping in (node, *metadata) for pair in mapping.items())
    return next((value for name, value in pairs if key(name) in ("symbol", "ticker") and isinstance(value, str)), None)


def _text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return "" if value is None else str(value).encode(errors="replace").decode()
