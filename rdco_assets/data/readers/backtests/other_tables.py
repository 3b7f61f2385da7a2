"""Opens what is given for a benchmark or for cash, when it is not a column of the backtests."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.core.words import listed, suggestion
from rdco_assets.data.readers.backtests.columns import Columns
from rdco_assets.data.readers.backtests.grid import Grid
from rdco_assets.data.readers.backtests.layout import read_columns
from rdco_assets.data.readers.backtests.options import Options
from rdco_assets.data.readers.backtests.sources import file_grids, object_grid, one_grid
from rdco_assets.data.readers.columns import CLOSES, FIELDS, find, recognise_raw
from rdco_assets.data.readers.file_names import stem, symbol_in_name
from rdco_assets.data.readers.files import read_paths, read_table
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoTableError
from rdco_assets.data.series import Series

_JOINED_CLOSE = re.compile(r"[._ ]close$|^close[._ ]", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"(daily|total|adj|adjusted)?[ _.]?(returns?|ret|close|price|value|equity|level|0)", re.I)
_IMPORT_FLAGS = re.compile(r"--(kind|symbol|resample|unit)\b")


@dataclass(frozen=True, eq=False)
class OtherTable:
    """`picked` is the place of the one column that was asked for. `are_bars` says that all are total-return prices."""

    columns: Columns
    picked: int | None = None
    are_bars: bool = False


def open_table(given: Any, backtests: Columns, flag: str, options: Options) -> OtherTable:
    """The table of a path, of `PATH:COLUMN`, or of a frame or series. `flag` is the one that it was given for."""
    word = flag.removeprefix("--")
    if isinstance(given, pl.Series):
        given = _dated(given, backtests, word)
    if not isinstance(given, str | os.PathLike):
        grid = object_grid(given, word, word)
        return options.where_needed(lambda reading: _from_frame(grid, reading))
    path, pick = _path_and_pick(os.fspath(given), backtests, flag)
    return options.where_needed(lambda reading: _from_file(path, pick, flag, reading))


def _dated(series: pl.Series, backtests: Columns, word: str) -> pl.DataFrame:
    """A Polars series has no dates of its own, so it takes those of the backtests."""
    if len(series) != len(backtests.dates) or not backtests.is_in_order:
        raise DataError(
            f"The {word} series has no dates, so it needs one value for each row of the backtests, oldest first. "
            "Pass a frame with a date column."
        )
    return pl.DataFrame([pl.Series("date", backtests.dates), series.alias(series.name or word)])


def _path_and_pick(text: str, backtests: Columns, flag: str) -> tuple[Path, str | None]:
    cuts = [len(text), *(colon.start() for colon in re.finditer(":", text))]
    for cut in cuts:
        if os.path.isfile(path := os.path.expanduser(text[:cut])):  # noqa: PTH111, PTH113 - These never raise.
            return Path(path), text[cut + 1 :] or None
    raise DataError(
        f"{text} is neither a file nor a column of {backtests.source}.{suggestion(text, backtests.names[:2000])} "
        f"Check {flag}."
    )


def _from_frame(grid: Grid, options: ReadOptions) -> OtherTable:
    if len(grid.labels) == 2 or not _holds_bars(grid):
        return OtherTable(read_columns(grid, options, None))
    places = range(len(grid.labels))
    names = [str(label) if len(label) > 1 else label[0] for label in grid.labels]
    names[grid.date] = "date"
    frame = pl.DataFrame(dict(zip(names, grid.columns(places), strict=True)))
    return OtherTable(_total_returns(read_table(frame, grid.source, _for_bars(options)), grid.source), are_bars=True)


def _from_file(path: Path, pick: str | None, flag: str, options: ReadOptions) -> OtherTable:
    try:
        grids = file_grids(path)
    except DataError as refusal:
        # Vendors have layouts that only the reader of bars knows.
        try:
            return _from_bars(path, pick, options)
        except DataError:
            raise refusal from None
    sheet, pick = (pick, None) if pick in grids else (None, pick)
    grid = one_grid(grids, sheet, path.name, f"{flag} {path.name}:SHEET")
    is_column = pick is not None and pick.casefold() in {label[0].casefold() for label in grid.labels}
    if len(grids) == 1 and _holds_bars(grid) and not is_column:
        return _from_bars(path, pick, options)
    columns = read_columns(grid, options, None)
    picked = _picked(columns, pick)
    if len(columns.names) == 1 and _PLAIN_NAME.fullmatch(columns.names[0]):
        columns = replace(columns, names=(symbol_in_name(path.name) or stem(path.name),))
    return OtherTable(columns, picked)


def _from_bars(path: Path, pick: str | None, options: ReadOptions) -> OtherTable:
    try:
        found = [series for series in read_paths([path], _for_bars(options)) if isinstance(series, Series)]
    except DataError as refusal:
        if not _IMPORT_FLAGS.search(str(refusal)):
            raise
        raise DataError(f"{refusal} That is a flag of `rdco convert`, whose output can be passed here.") from None
    if not found:
        raise NoTableError(f"{path.name} holds no prices. Pass a file of prices or returns.")
    columns = _total_returns(found, path.name)
    return OtherTable(columns, _picked(columns, pick), are_bars=all(series.kind == "bars" for series in found))


def _for_bars(options: ReadOptions) -> ReadOptions:
    return replace(options, preview=True, long_bars=True)


def _holds_bars(grid: Grid) -> bool:
    """Whether the header names a close, as a vendor's does. A rate beside it makes it some other table."""
    names = [name for label in grid.labels[:200] for name in label]
    found = find(names, FIELDS)
    closes = [names[place] for field in CLOSES for place in found.get(field, ())]
    has_close = any(len(name) > 1 or "open" in found for name in closes) or any(map(_JOINED_CLOSE.search, names))
    return "rates" not in found and (has_close or recognise_raw(names, grid.source) is not None)


def _total_returns(found: list[Series], source: str) -> Columns:
    """What a holder of each symbol would have, with dividends reinvested."""
    dates = np.unique(np.concatenate([series.rows["date"].to_numpy() for series in found]))
    values = np.full((len(found), len(dates)), np.nan)
    wealth = pl.col("close") * (1 + pl.col("dividend") / pl.col("close")).fill_nan(1.0).cum_prod()
    for row, series in zip(values, found, strict=True):
        row[np.searchsorted(dates, series.rows["date"].to_numpy())] = series.rows.select(wealth).to_series()
    names = tuple(series.symbol or stem(source) for series in found)
    bare = [name for name, series in zip(names, found, strict=True) if series.basis == "unknown"]
    notes = [f"The prices of {listed(bare)} list no dividends. If they leave them out, its returns are too low."]
    signs = np.zeros(len(found), np.bool_)
    return Columns(source, dates, names, ({},) * len(found), values, signs, "", tuple(notes if bare else ()))


def _picked(columns: Columns, pick: str | None) -> int | None:
    place = None if pick is None else columns.find(pick)
    if pick is not None and place is None:
        raise DataError(f"{columns.source} has no column {pick}. After the colon, name one of {listed(columns.names)}.")
    return place
