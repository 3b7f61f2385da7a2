"""The numbers in a grid's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from rdco_assets.core.units import Floats, Mask
from rdco_assets.data.readers.backtests.grid import Grid
from rdco_assets.data.readers.numbers import holds_number, is_missing, parse_numbers
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.returns import MISSING_CODES
from rdco_assets.data.readers.table import Table

# The commonest marks for a missing value. Clearing them first keeps a large file on the fast path.
_MARKS = ["NA", "#N/A", "null", "None"]


@dataclass(frozen=True, eq=False)
class Numbers:
    """`values` is columns by rows, NaN where missing. Columns that `have_signs`, of percent, are already fractions.

    `are_words` marks the columns that hold something other than numbers. `codes` counts -99.99 and -999.
    """

    values: Floats
    have_signs: Mask
    are_words: Mask
    codes: int


@dataclass(frozen=True, eq=False)
class _Stacked(Table):
    """Several columns of `grid`, one under another, so that one decimal mark serves them all."""

    grid: Grid = field(kw_only=True)
    places: Sequence[int] = field(kw_only=True)

    def refuse(self, wrong: pl.Series, problem: str) -> None:
        if wrong.any():
            column, row = divmod(wrong.arg_true()[0], self.grid.height)
            raise self.grid.error(row, f"in {self.grid.name(self.places[column]) or 'a column'}, {problem}")


def is_words(cells: pl.Series) -> bool:
    """Whether a column holds something, and no number."""
    if cells.dtype != pl.String:
        return not (cells.dtype.is_numeric() or cells.dtype == pl.Null)
    return not (cells.head(20).cast(pl.Float64, strict=False).is_finite().any() or holds_number(cells).any()) and (
        not is_missing(cells).all()
    )


def read_numbers(grid: Grid, places: Sequence[int], options: ReadOptions) -> Numbers:
    """The columns at `places`. Raises for a cell that is infinite, or is no number among numbers."""
    values = np.empty((len(places), grid.height))
    have_signs, are_words = np.zeros((2, len(places)), np.bool_)
    texts = {}
    for number, cells in enumerate(grid.columns(places)):
        if cells.dtype in (pl.Date, pl.Datetime):
            raise grid.error(0, f"{grid.name(places[number])} is a second column of dates. Keep one.")
        if is_words(cells):
            are_words[number], values[number] = True, np.nan
        elif cells.dtype == pl.String:
            texts[number] = cells.alias("value")
        else:
            values[number] = cells.cast(pl.Float64).to_numpy()
    if texts:
        numbers = list(texts)
        stacked = pl.concat(texts.values(), rechunk=True).replace(_MARKS, None)
        texts.clear()
        values[numbers], have_signs[numbers] = _parsed(stacked, grid, [places[number] for number in numbers], options)

    codes = 0
    for place, column in zip(places, values, strict=True):
        if (infinite := np.isinf(column)).any():
            problem = f"in {grid.name(place)}, the value is infinite. Correct it or leave it blank."
            raise grid.error(int(infinite.argmax()), problem)
        if (column < MISSING_CODES[0] + 1e-4).any():
            is_code = np.abs(np.subtract.outer(MISSING_CODES, column)).min(axis=0) < 1e-4
            column[is_code] = np.nan
            codes += int(is_code.sum())
        codes += _clear_scaled_codes(column)
    return Numbers(values, have_signs, are_words, codes)


def _clear_scaled_codes(column: Floats) -> int:
    """Clears and counts the missing codes that were divided by 100 with the returns around them.

    Among percent they are ordinary returns, and one -0.9999 at the very end may be a wipe-out.
    """
    if not (column < -0.9998).any():
        return 0
    is_code = (np.abs(column - MISSING_CODES[0] / 100) < 1e-6) | (np.abs(column - MISSING_CODES[1] / 100) < 1e-6)
    if not is_code.any():
        return 0
    known = ~np.isnan(column)
    others = column[known & ~is_code]
    is_percent = len(others) and (others.min() < -1 or np.abs(others).mean() > 0.3)
    if is_percent or (is_code.sum() == 1 and is_code[known][-1] and column[known][-1] > -1):
        return 0
    column[is_code] = np.nan
    return int(is_code.sum())


def _parsed(cells: pl.Series, grid: Grid, places: Sequence[int], options: ReadOptions) -> tuple[Floats, Mask]:
    table = _Stacked(grid.source, cells.to_frame(), grid.unit, grid.point_is_usual, grid=grid, places=places)
    table.refuse(cells.cast(pl.Float64, strict=False).is_infinite(), "the value is infinite. Correct or clear it.")
    (numbers,) = parse_numbers(table, ["value"], options.decimal, small=False)
    values = numbers.to_numpy(writable=True).reshape(len(places), -1)
    signs = cells.str.contains("%", literal=True).fill_null(False).to_numpy().reshape(values.shape)
    have_signs = np.asarray(signs.any(axis=1))
    if have_signs.any():
        is_bare = have_signs[:, None] & ~signs & (np.abs(values) > 0) & ~np.isin(values, MISSING_CODES)
        table.refuse(pl.Series(is_bare.ravel()), "the value lacks the percent sign that others have. Write all alike.")
        values[signs] /= 100
    return values, have_signs
