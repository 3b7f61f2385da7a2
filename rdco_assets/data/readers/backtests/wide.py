"""A grid with a row for each date and a column for each series."""

from collections.abc import Sequence

import numpy as np

from rdco_assets.core.units import Dates
from rdco_assets.core.words import counted, listed
from rdco_assets.data.readers.backtests.cell_numbers import read_numbers
from rdco_assets.data.readers.backtests.columns import Columns, compacted, unique_names
from rdco_assets.data.readers.backtests.date_column import no_dates
from rdco_assets.data.readers.backtests.grid import Grid, params_of
from rdco_assets.data.readers.options import ReadOptions


def wide_columns(grid: Grid, dates: Dates, places: Sequence[int], options: ReadOptions) -> Columns:
    """The columns at `places` that hold numbers or have a name, oldest first. `dates` are those of the grid's rows."""
    numbers, notes = read_numbers(grid, places, options), list(grid.notes)
    values, names = numbers.values, [grid.name(place) for place in places]
    is_spacer = [not name and np.isnan(column).all() for name, column in zip(names, values, strict=True)]
    kept = np.flatnonzero(~numbers.are_words & ~np.array(is_spacer, np.bool_)).tolist()
    if not kept:
        raise no_dates(grid.source)
    if words := [name or "one with no name" for name, found in zip(names, numbers.are_words, strict=True) if found]:
        notes.append(f"Left out the columns of {grid.source} that hold no numbers: {listed(words)}.")
    if numbers.codes:
        notes.append(f"Read {counted(numbers.codes, 'value')} like -99.99 or -999 in {grid.source} as missing.")

    order = np.argsort(dates, kind="stable")
    if (np.diff(order) != 1).any():
        for column in values:
            column[:] = column[order]
    dates = dates[order]
    is_first = np.append(True, dates[1:] != dates[:-1])
    for at in np.flatnonzero(~is_first):
        if not np.array_equal(values[:, at], values[:, at - 1], equal_nan=True):
            raise grid.error(
                order[at],
                f"{dates[at]} is also on {grid.unit} {grid.line(order[at - 1])}, with other values. Delete the wrong "
                "one. If each row is one variant's, name the columns date, variant and return.",
            )
    if repeats := int((~is_first).sum()):
        notes.append(f"Left out {counted(repeats, 'repeated row')} of {grid.source}.")

    given = [names[at] or f"column {places[at] + 1}" for at in kept]
    unique = unique_names(given)
    if renamed := [name for name, before in zip(unique, given, strict=True) if name != before]:
        notes.append(f"Numbered the columns of {grid.source} that repeat a name: {listed(renamed, 3)}.")
    params = tuple(params_of(grid.labels[places[at]], grid.levels) for at in kept)
    values, signs = compacted(values, kept, is_first), numbers.have_signs[kept]
    is_in_order = bool(is_first.all() and (np.diff(order) == 1).all())
    return Columns(grid.source, dates[is_first], unique, params, values, signs, grid.title, tuple(notes), is_in_order)
