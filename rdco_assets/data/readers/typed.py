"""Tables whose columns already have names and types: Parquet files and frames in memory."""

from pathlib import Path

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.columns import recognise, unrecognised
from rdco_assets.data.readers.table import Table

# Parquet compresses so well that a small file can still be too large to hold.
MAX_ROWS = 20_000_000


def read_parquet(path: Path, *, any_value: bool) -> Table:
    """The table in a Parquet file. Only recognised columns are loaded."""
    try:
        with path.open("rb") as file:
            frame = pl.scan_parquet(file)
            if frame.select(pl.len()).collect().item() > MAX_ROWS:
                raise DataError(f"{path.name} has over {MAX_ROWS:,} rows. Split it by symbol into smaller files.")
            return read_frame(frame, path.name, any_value=any_value)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise DataError(f"{path.name} is a damaged or truncated Parquet file. Download or write it again.") from None


def read_frame(frame: pl.LazyFrame, source: str, *, any_value: bool) -> Table:
    """The recognised columns of `frame`, with its rows numbered from 1."""
    schema = frame.collect_schema()
    fields = recognise(schema.names(), source, any_value=any_value)
    if fields is None:
        raise unrecognised(schema.names(), source)

    columns = {}
    for field, place in fields.items():
        dtype, column = schema.dtypes()[place], pl.nth(place)
        if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
            column = column.cast(pl.String).str.strip_chars().replace("", None)
        elif not (dtype.is_numeric() or (field in ("date", "index") and dtype in (pl.Date, pl.Datetime))):
            raise DataError(f"{source} has a {field} column of type {dtype}. Store it as plain text or numbers.")
        columns[field] = column
    cells = frame.select(**columns).with_row_index("line", offset=1).collect()
    return Table(source, cells, "row", point_is_usual=True)
