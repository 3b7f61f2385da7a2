"""Turns a grid into columns, whichever way it is laid out."""

from collections.abc import Collection

import polars as pl

from rdco_assets.data.readers.backtests.columns import Columns
from rdco_assets.data.readers.backtests.date_column import read_dates
from rdco_assets.data.readers.backtests.grid import Grid
from rdco_assets.data.readers.backtests.long_rows import long_columns, long_layout
from rdco_assets.data.readers.backtests.options import Values
from rdco_assets.data.readers.backtests.wide import wide_columns
from rdco_assets.data.readers.columns import key
from rdco_assets.data.readers.options import ReadOptions

# What pandas, R and people call a column of row numbers.
_NO_NAMES = ("", "unnamed0", "indexlevel0")
_COUNT_NAMES = ("index", "x", "1", "row", "n", "no", "level0")


def read_columns(grid: Grid, options: ReadOptions, values: Values | None, named: Collection[str] = ()) -> Columns:
    """The grid's series. `named` are the names, in lower case, that were given for benchmarks and cash."""
    dates = read_dates(grid, options)
    places = [place for place in range(len(grid.labels)) if place != grid.date and not _numbers_rows(grid, place)]
    layout = long_layout(grid, dates, places, values, named)
    return long_columns(grid, dates, layout, options) if layout else wide_columns(grid, dates, places, options)


def _numbers_rows(grid: Grid, place: int) -> bool:
    """Whether a column holds row numbers: distinct whole ones under no name, or consecutive ones under one like `X`."""
    if place not in (0, 1, len(grid.labels) - 1) or (name := key(grid.name(place))) not in _NO_NAMES + _COUNT_NAMES:
        return False
    cells = grid.column(place)
    if not (cells.dtype == pl.String or cells.dtype.is_integer()):
        return False
    counts = cells.cast(pl.Int64, strict=False)
    if counts.has_nulls():
        return False
    return (name in _NO_NAMES and counts.n_unique() > 1) or bool((counts.diff().drop_nulls().abs() == 1).all())
