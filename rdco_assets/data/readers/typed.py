"""Tables whose columns already have names and types: Parquet files and frames in memory."""

import io

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.header import find_header
from rdco_assets.data.readers.limits import MAX_ROWS
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import Table

_TEXT = (pl.String, pl.Categorical, pl.Enum, pl.Null)
_DATE_FIELDS = {"date", "index", "start", "end", "recorded", "published", "delisted", "sold"}
_LIST_FIELDS = {"tickers", "added", "removed"}


def read_parquet(content: bytes, source: str, options: ReadOptions) -> Table:
    """The table in a Parquet file. Only recognised columns are loaded."""
    try:
        return read_frame(pl.scan_parquet(io.BytesIO(content)), source, options)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise DataError(f"{source} is a damaged or truncated Parquet file. Download or write it again.") from None


def read_frame(frame: pl.LazyFrame, source: str, options: ReadOptions) -> Table:
    """The recognised columns of `frame`, with its rows numbered from 1."""
    schema = frame.collect_schema()
    header = find_header([[[name.strip() for name in schema.names()]]], source, options)
    if frame.select(pl.len()).collect().item() * max(len(header.symbols), 1) > MAX_ROWS:
        raise DataError(f"{source} has over {MAX_ROWS:,} rows of one symbol and date. Split it into smaller files.")

    columns, dtypes = [], schema.dtypes()
    for place, field in header.places.items():
        dtype, column = dtypes[place], pl.nth(place)
        is_flag = dtype == pl.Boolean and (header.is_wide or field == "is_member")
        if field in _LIST_FIELDS and isinstance(dtype, pl.List) and dtype.inner in _TEXT:
            column = column.cast(pl.List(pl.String)).list.join(",")
        elif dtype in _TEXT or is_flag or (field == "clock" and dtype.is_temporal() and dtype != pl.Duration):
            column = column.cast(pl.String).str.strip_chars().replace("", None)
        elif not (dtype.is_numeric() or (field in _DATE_FIELDS and dtype in (pl.Date, pl.Datetime))):
            raise DataError(f"{source} has a {field} column of type {dtype}. Store it as plain text or numbers.")
        columns.append(column.alias(str(place)))
    return header.table(source, frame.select(columns).with_row_index("line", 1).collect(), "row", point_is_usual=True)
