"""A grid with a row for each date and variant."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rdco_assets.core.errors import DataError
from rdco_assets.core.units import Dates, Floats
from rdco_assets.core.words import counted, listed
from rdco_assets.data.readers.backtests.cell_numbers import is_words, read_numbers
from rdco_assets.data.readers.backtests.columns import Columns, unique_names
from rdco_assets.data.readers.backtests.grid import Grid, name_of, params_of
from rdco_assets.data.readers.backtests.limits import check_shape
from rdco_assets.data.readers.backtests.options import Values
from rdco_assets.data.readers.columns import key
from rdco_assets.data.readers.options import ReadOptions

_Codes = NDArray[np.integer]

_MOST_COLUMNS = 50
_VARIANT = re.compile(
    r"(variant|variable|strategy|trial|run|config|model|series|portfolio|factor|symbol|ticker)(name|id|number)?|name|id"
)
_RETURNS = re.compile(
    r"(daily|weekly|monthly|simple|total|net|strat|strategy|portfolio)?(returns?|rets?)(pct|percent)?|r|strat(egy)?"
)
_EQUITY = re.compile(r"equity(curve)?|nav|(portfolio|account|total)value|values?|balance|wealth|(adj)?close|price")


@dataclass(frozen=True)
class LongLayout:
    """The places of the column of values, of those that name the variants, and of those that are series too."""

    value: int
    keys: list[int]
    series: list[int]
    others: list[int]


def long_layout(
    grid: Grid, dates: Dates, places: Sequence[int], values: Values | None, named: Collection[str]
) -> LongLayout | None:
    """The layout, if the rows are long. Columns that are `named` as a benchmark or as cash have one value a date."""
    if len(grid.levels) > 1 or not 2 <= len(places) <= _MOST_COLUMNS:
        return None
    series = [place for place in places if grid.name(place).casefold() in named]
    names = {place: key(grid.name(place)) for place in places if place not in series}
    repeats = grid.height / pl.Series(dates).n_unique()
    keys = [place for place, name in names.items() if _is_key(grid.column(place), name)]
    rest = [place for place in names if place not in keys]
    patterns = (_EQUITY, _RETURNS) if values == "equity" else (_RETURNS, _EQUITY)
    ranked = [[place for place in rest if pattern.fullmatch(names[place])] for pattern in patterns]
    found = ranked[0] or ranked[1]
    if repeats == 1:
        keys = [place for place in keys if _VARIANT.fullmatch(names[place]) and is_words(grid.column(place))]
    has_named_key = any(_VARIANT.fullmatch(names[place]) for place in keys)
    if not ((has_named_key and (found or repeats > 1)) or (repeats > 1.2 and (keys or (found and len(rest) > 1)))):
        return None
    if repeats > 1 and len(rest) > 1:
        assets = [grid.column(place) for place in keys if names[place] in ("symbol", "ticker")]
        own = _variants_own(grid, rest, [pl.Series(dates), *assets])
        found = [place for place in ranked[0] if place in own] or [place for place in ranked[1] if place in own]
    if len(found := found or rest) != 1:
        raise DataError(
            f"{grid.source} has a row for each date and variant, but not one column of values. "
            "Name that column return or equity, and leave out others with such names."
        )
    others = [place for place in rest if place != found[0]]
    keys.sort(key=lambda place: not _VARIANT.fullmatch(names[place]))
    return LongLayout(found[0], keys, series, others)


def long_columns(grid: Grid, dates: Dates, layout: LongLayout, options: ReadOptions) -> Columns:
    """A series for each variant, in the order in which they first appear, and then the layout's other series."""
    days = np.asarray(pl.Series(dates).unique().sort().to_numpy(), "datetime64[D]")
    day = np.searchsorted(days, dates)
    cells = {place: grid.column(place) for place in (*layout.keys, *layout.others)}
    for place in layout.keys:
        if cells[place].has_nulls() and _VARIANT.fullmatch(key(grid.name(place))):
            raise grid.error(cells[place].is_null().arg_true()[0], "the row names no variant. Fill in its name.")

    keys = _needed_keys(grid, layout, cells, pl.Series(day))
    variant, firsts = _codes([cells[place] for place in keys], grid.height)
    check_shape(len(firsts) + 1, len(days), grid.source)
    if not all(_VARIANT.fullmatch(key(grid.name(place))) for place in keys) and _are_pieces(variant, day):
        raise DataError(
            f"{grid.source} does not show which rows are one variant's: {listed(map(grid.name, keys))} would cut them "
            "into pieces. Add a column named variant."
        )
    steady = [place for place in cells if cells[place].equals(cells[place].gather(firsts[variant]))]
    if not set(keys) <= set(layout.keys):
        keys = sorted(place for place in steady if place in keys or cells[place].n_unique() > 1)
    texts = {place: cells[place].gather(firsts).cast(pl.String).fill_null("").to_list() for place in steady}

    def labelled(places: Sequence[int]) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
        levels = tuple(map(grid.name, places))
        return [(tuple(texts[place][at] for place in places), levels) for at in range(len(firsts))]

    names = [name_of(*label) if any(label[0]) else grid.name(layout.value) for label in labelled(keys)]
    params = [params_of(*label) for label in labelled([place for place in steady if [place] != keys])]
    numbers = read_numbers(grid, [layout.value, *layout.series], options)
    values = np.full((len(names) + len(layout.series), len(days)), np.nan)
    names += map(grid.name, layout.series)
    _scatter(values, variant, day, numbers.values[0], grid, names)
    for row, column in enumerate(numbers.values[1:], start=len(firsts)):
        _scatter(values, np.full(grid.height, row), day, column, grid, names)

    notes = [*grid.notes, f"Read {grid.source} as a row for each date and variant, with {grid.name(layout.value)}."]
    if unused := [grid.name(place) for place in cells if place not in steady]:
        notes.append(f"Left out these columns of {grid.source}: {listed(unused)}.")
    if numbers.codes:
        notes.append(f"Read {counted(numbers.codes, 'value')} like -99.99 or -999 in {grid.source} as missing.")
    signs = np.append(np.repeat(numbers.have_signs[0], len(firsts)), numbers.have_signs[1:])
    every = (*params, *({} for _ in layout.series))
    title = f"{grid.title}\n{grid.name(layout.value)}"
    extras = len(layout.series)
    return Columns(grid.source, days, unique_names(names), every, values, signs, title, tuple(notes), extras=extras)


def _variants_own(grid: Grid, places: Sequence[int], groups: Sequence[pl.Series]) -> list[int]:
    """The columns that differ between variants on one date and asset, or all if none does. The rest are the asset's."""
    own = []
    for place in places:
        cells = grid.column(place)
        known = (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_not_null()
        shared = [group.filter(known) for group in groups]
        if _count([*shared, cells.filter(known)]) > _count(shared):
            own.append(place)
    if not own and len(groups) > 1:
        return _variants_own(grid, places, groups[:1])
    return own or list(places)


def _needed_keys(grid: Grid, layout: LongLayout, cells: Mapping[int, pl.Series], day: pl.Series) -> list[int]:
    """As few columns as tell the variants apart: another, such as each day's side, would cut them into pieces."""

    def distinct(places: Sequence[int]) -> int:
        return _count([day, *(cells[place] for place in places)])

    named = [place for place in layout.keys if _VARIANT.fullmatch(key(grid.name(place)))]
    if distinct(named[:1]) == grid.height:
        return named[:1]
    keys = list(layout.keys)
    # Parameters do it where names do not. Unlike other figures, they have few distinct values.
    if distinct(named) * 1.2 < grid.height:
        keys += [place for place in layout.others if cells[place].n_unique() * 3 <= grid.height]
    # A parameter has each of its values on most dates, so the columns that do not are the first to go.
    presence = {place: distinct([place]) / cells[place].n_unique() for place in keys if place not in named[:1]}
    most = distinct(keys)
    for place in sorted(presence, key=lambda at: (at in named, presence[at], at in layout.keys, -at)):
        if distinct(fewer := [other for other in keys if other != place]) == most:
            keys = fewer
    return keys


def _are_pieces(variant: _Codes, day: _Codes) -> bool:
    """Whether there are more variants than any date has rows, and they come and go."""
    rows = pl.DataFrame({"variant": variant, "day": day})
    spans = rows.group_by("variant").agg(pl.col("day").max() - pl.col("day").min() + 1)["day"].to_numpy()
    return bool(len(spans) > np.bincount(day).max() and spans.sum() > 1.2 * len(day))


def _count(columns: Sequence[pl.Series]) -> int:
    """The number of distinct rows."""
    return pl.DataFrame({str(number): column for number, column in enumerate(columns)}).n_unique()


def _is_key(cells: pl.Series, name: str) -> bool:
    """Whether a column may name variants: it holds words, or is called so and holds no fractions."""
    if cells.dtype.is_nested() or cells.dtype.is_temporal():
        return False
    # A column of returns that is called `strategy` may start with years of zeros.
    head = (cells.unique(maintain_order=True) if _VARIANT.fullmatch(name) else cells).drop_nulls().head(1000)
    is_count = not head.cast(pl.String).str.contains(r"^\W*\d*[.,]\d*[1-9]\d*\W*$").any()
    return is_words(head) or (_VARIANT.fullmatch(name) is not None and is_count)


def _codes(columns: Sequence[pl.Series], height: int) -> tuple[_Codes, _Codes]:
    """Numbers the distinct rows of `columns` in the order of their appearance, and gives the first row of each."""
    frame = pl.DataFrame({str(number): column for number, column in enumerate(columns)} or {"0": np.zeros(height)})
    first_row = frame.with_row_index().select(pl.col("index").min().over(frame.columns)).to_series().to_numpy()
    firsts = np.flatnonzero(first_row == np.arange(height))
    return np.searchsorted(firsts, first_row), firsts


def _scatter(values: Floats, series: _Codes, day: _Codes, column: Floats, grid: Grid, names: Sequence[str]) -> None:
    """Puts each row's value in its place. Raises if two rows put different values in one."""
    known = ~np.isnan(column)
    values[series[known], day[known]] = column[known]
    if (clashes := known & (values[series, day] != column)).any():
        row = int(clashes.argmax())
        raise grid.error(row, f"{names[series[row]]} has another value for this date further on. Delete the wrong one.")
