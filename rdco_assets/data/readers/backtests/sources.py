"""Opens a path, a frame or a portfolio as a grid."""

import io
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.core.words import listed
from rdco_assets.data.readers.backtests.date_column import no_dates
from rdco_assets.data.readers.backtests.frames import pandas_grid, parquet_grid, polars_grid
from rdco_assets.data.readers.backtests.grid import Grid
from rdco_assets.data.readers.backtests.limits import check_text
from rdco_assets.data.readers.backtests.text import rows_grid, text_grid
from rdco_assets.data.readers.entries import ZIP, Entry, check_sizes
from rdco_assets.data.readers.files import opened
from rdco_assets.data.readers.formats import PARQUET, text_in, unpacked
from rdco_assets.data.readers.json_tables import json_frames
from rdco_assets.data.readers.table import NoTableError
from rdco_assets.data.readers.workbook import unsplit_text, visible_sheets


def is_portfolio(source: object) -> bool:
    """Whether `source` is a `vectorbt.Portfolio`. Importing vectorbt to ask would take seconds."""
    return any(kind.__name__ == "Portfolio" and kind.__module__.startswith("vectorbt") for kind in type(source).__mro__)


def object_grid(source: Any, argument: str, unnamed: str) -> Grid:
    """The grid of a frame, a series or a portfolio. Messages call it `argument`, and a nameless series `unnamed`."""
    called = f"`{argument}`"
    if is_portfolio(source):
        source = source.returns()
    if isinstance(source, pl.Series):
        source = source.to_frame()
    if isinstance(source, pd.Series):
        source = source.to_frame(unnamed if source.name is None else source.name)
    if isinstance(source, pd.DataFrame):
        return pandas_grid(source, called)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return polars_grid(source.collect() if isinstance(source, pl.LazyFrame) else source, called)
    raise DataError(
        f"{called} cannot be read from a {type(source).__name__}. "
        "Pass a path, a pandas or Polars frame with dates, or a vectorbt Portfolio."
    )


def file_grids(path: str | os.PathLike[str]) -> dict[str, Grid]:
    """The file's tables, by the name of their sheet. A zip must hold one file."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise DataError(f"{path} is a folder. Join its files into one table, with a column for each series.")
    with opened([path]) as entries:
        if len(entries) > 1:
            raise DataError(f"{path.name} holds {len(entries):,} files. Unpack it, and pass one of them.")
        with path.open("rb") as stream:
            if stream.read(len(PARQUET)) == PARQUET:
                return {"": parquet_grid(path, path.name)}
        check_text(entries[0].name, size=entries[0].size)
        check_sizes(entries)
        return _entry_grids(entries[0])


def one_grid(grids: dict[str, Grid], sheet: str | None, path: object, how: str) -> Grid:
    """The grid of `sheet`, or the only one. `how` is the way to name a sheet."""
    if sheet in grids or (sheet is None and len(grids) == 1):
        return grids[sheet] if sheet is not None else next(iter(grids.values()))
    if list(grids) == [""]:
        raise DataError(f"{path} has no sheets. Leave out {how}.")
    problem = "several tables" if sheet is None else f"no table in a sheet named {sheet}"
    raise DataError(f"{path} has {problem}. Pass {how} with one of {listed(grids)}.")


def _entry_grids(entry: Entry) -> dict[str, Grid]:
    content, source = unpacked(entry), entry.name
    if content.startswith(PARQUET):
        return {"": parquet_grid(io.BytesIO(content), source)}
    if content.startswith(ZIP):
        sheets = visible_sheets(content, entry)
        return _dated({sheet: partial(_sheet_grid, rows, called) for sheet, called, rows in sheets}, source)
    check_text(source, size=len(content))
    text, form = text_in(content, source)
    del content
    if form == "markup":
        raise DataError(f"{source} is a web page or XML. Save the table as CSV, Parquet or xlsx.")
    if form == "delimited":
        return {"": text_grid(text, source)}
    try:
        frames = list(json_frames(text, source))
    except RecursionError:
        raise DataError(f"{source} is nested too deeply. Save the table as CSV.") from None
    numbered = enumerate(frames, start=1)
    return _dated({f"{number}": partial(polars_grid, frame, source) for number, (_, frame) in numbered}, source)


def _sheet_grid(rows: pl.DataFrame, source: str) -> Grid:
    text = unsplit_text(rows)
    return rows_grid(rows, source) if text is None else text_grid(text, source)


def _dated(tables: dict[str, Callable[[], Grid]], source: str) -> dict[str, Grid]:
    """The grids of those tables that can be read. A sheet of notes or settings beside them is passed over."""
    grids, refusals = {}, []
    for name, read in tables.items():
        try:
            grids[name] = read()
        except NoTableError as refusal:
            refusals.append(refusal)
    if not grids:
        raise refusals[0] if refusals else no_dates(source)
    return grids
