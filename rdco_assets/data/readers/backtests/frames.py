"""Tables whose columns have names and types, as grids: Parquet files, and pandas and Polars frames."""

import ast
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from rdco_assets.core.errors import DataError
from rdco_assets.core.text import sound_text
from rdco_assets.data.readers.backtests.date_column import Likeness, is_date_name, no_dates
from rdco_assets.data.readers.backtests.grid import Grid, Label, trimmed
from rdco_assets.data.readers.backtests.limits import check_shape
from rdco_assets.data.readers.backtests.text_header import DATE_PLACES
from rdco_assets.data.readers.header import HEADER_ROWS
from rdco_assets.data.readers.table import NoRowsError

_TEXT = (pl.String, pl.Categorical, pl.Enum)


def polars_grid(frame: pl.DataFrame, source: str) -> Grid:
    labels = [(name.strip(),) for name in frame.columns]
    return _grid(source, labels, ("",), frame.height, lambda places: [frame.to_series(place) for place in places])


def pandas_grid(frame: pd.DataFrame, source: str) -> Grid:
    """The frame's index and then its columns. Several levels of columns, or one named level of numbers, are params."""
    index, depth = frame.index, frame.columns.nlevels
    is_count = isinstance(index, pd.RangeIndex)
    keys = [] if is_count else [index.get_level_values(level) for level in range(index.nlevels)]
    labels = [_padded(_text(key.name), depth) for key in keys]
    labels += [tuple(map(_text, label)) if depth > 1 else (_text(label),) for label in frame.columns.to_list()]
    has_params = depth > 1 or pd.api.types.is_numeric_dtype(frame.columns)
    levels = tuple(map(_text, frame.columns.names)) if has_params else ("",)

    def load(places: Sequence[int]) -> list[pl.Series]:
        columns = (pd.Series(keys[at]) if at < len(keys) else frame.iloc[:, at - len(keys)] for at in places)
        return [_from_pandas(column) for column in columns]

    return _grid(source, labels, levels, len(frame), load)


def parquet_grid(file: Path | io.BytesIO, source: str) -> Grid:
    """The table in a Parquet file, with the levels of columns that pandas recorded. Its size is checked first."""
    with _reading_parquet(source):
        # Opened once, as that costs more than reading a column. It is closed when the grid is dropped.
        reader = pq.ParquetFile(file)
        metadata = reader.metadata
        check_shape(metadata.num_columns, metadata.num_rows, source)
        schema = reader.schema_arrow
        names, recorded = schema.names, schema.pandas_metadata or {}
    if len(set(names)) < len(names):
        raise DataError(f"{source} has columns with the same name. Rename them.")
    indexes = recorded.get("column_indexes") or [{}]
    has_params = len(indexes) > 1 or str(indexes[0].get("numpy_type")).startswith(("int", "float"))
    levels = tuple(_text(index.get("name")) for index in indexes) if has_params else ("",)
    types = schema.types

    def load(places: Sequence[int]) -> list[pl.Series]:
        with _reading_parquet(source):
            table = reader.read([names[place] for place in places], use_threads=False)
            return [_from_arrow(table[names[place]]) for place in places]

    likely = [place for place, kind in enumerate(types) if not pa.types.is_floating(kind)][-DATE_PLACES:]
    return _grid(source, [_stored_label(name, len(levels)) for name in names], levels, metadata.num_rows, load, likely)


def _grid(
    source: str,
    labels: Sequence[Label],
    levels: Label,
    height: int,
    load: Callable[[Sequence[int]], list[pl.Series]],
    likely: Sequence[int] = (),
) -> Grid:
    """The grid, once its dates are found: on the left, by their name, or among the `likely` places."""
    check_shape(len(labels), height, source)
    if not height:
        raise NoRowsError(f"{source} has no rows. Export it again.")

    def tidy(places: Sequence[int]) -> list[pl.Series]:
        return [trimmed(column) if column.dtype in _TEXT else column for column in load(places)]

    named = [place for place, label in enumerate(labels) if is_date_name(label[0])]
    found = {}
    for place in sorted({*range(min(len(labels), DATE_PLACES)), *named[:DATE_PLACES], *likely, len(labels) - 1}):
        (head,) = (column.head(HEADER_ROWS).drop_nulls() for column in load([place]))
        if head.dtype in (pl.Date, pl.Datetime, *_TEXT) or head.dtype.is_integer() or place in named:
            cells = [] if head.dtype.is_nested() else trimmed(head).drop_nulls().to_list()
            found[place] = Likeness.of(cells, labels[place])
            if found[place].is_named or (head.dtype.is_temporal() and not named):
                break
    if not found or not max(found.values()).stamps:
        raise no_dates(source)
    return Grid(source, labels, levels, max(found, key=found.__getitem__), height, tidy)


def _from_pandas(column: "pd.Series[Any]") -> pl.Series:
    if isinstance(column.dtype, pd.PeriodDtype):
        return pl.Series(column.dt.end_time.to_numpy()).dt.date()
    if pd.api.types.is_float_dtype(column):
        return pl.Series(column.to_numpy(float, na_value=float("nan")))
    if pd.api.types.is_integer_dtype(column) or pd.api.types.is_datetime64_dtype(column):
        return pl.from_pandas(column.rename(None))
    # Other kinds go by their text, each distinct value once. That keeps a stamp's own offset from UTC.
    codes, distinct = pd.factorize(column.astype("string") if column.dtype == object else column)
    return pl.Series([*map(_text, distinct), None], dtype=pl.String).gather(codes)


def _from_arrow(column: pa.ChunkedArray) -> pl.Series:
    kind = column.type
    is_pandas_own = isinstance(kind, pa.ExtensionType) or (pa.types.is_timestamp(kind) and kind.tz)
    return _from_pandas(column.to_pandas()) if is_pandas_own else pl.Series(column)


def _stored_label(name: str, depth: int) -> Label:
    """pandas stores a column of several levels under the text of a tuple."""
    if depth > 1:
        with suppress(ValueError, SyntaxError):
            if isinstance(label := ast.literal_eval(name), tuple) and len(label) == depth:
                return tuple(map(_text, label))
    return _padded(name.strip(), depth)


def _padded(name: str, depth: int) -> Label:
    return (name, *[""] * (depth - 1))


def _text(value: object) -> str:
    return "" if value is None else sound_text(str(value)).strip()


@contextmanager
def _reading_parquet(source: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError):
        raise DataError(f"{source} is a damaged or truncated Parquet file. Write it again.") from None
