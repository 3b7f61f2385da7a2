"""Trials' daily returns, in and out of the warehouse."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from rdco_assets.core.units import Floats
from rdco_assets.storage.tables import TRIAL_RETURNS
from rdco_assets.storage.warehouse import Reader, Writer

# DuckDB reads and rewrites rows by the thousand. With a whole trial to a row, that would be every trial ever run.
BARS_PER_ROW = 63


def store_returns(tables: Writer, returns: Mapping[str, Floats]) -> None:
    """By trial id. A trial that did not run has no returns, and gets no row."""
    rows = [(key, first) for key, values in returns.items() for first in range(0, len(values), BARS_PER_ROW)]
    if rows:
        ends = np.cumsum([0, *(min(BARS_PER_ROW, len(returns[key]) - first) for key, first in rows)])
        parts = pl.Series(pa.LargeListArray.from_arrays(ends, np.concatenate(list(returns.values()))))
        tables.insert(
            TRIAL_RETURNS, pl.DataFrame(rows, ["trial_id", "first_bar"], orient="row").with_columns(returns=parts)
        )


def stored_returns(tables: Reader, trial_ids: Sequence[str]) -> dict[str, Floats]:
    """The daily net returns of those of the trials that ran."""
    wanted, keys = f"FROM {TRIAL_RETURNS} WHERE trial_id IN (SELECT unnest(?::VARCHAR[]))", list(trial_ids)
    lengths = tables.tuples(f"SELECT trial_id, max(first_bar + len(returns)) {wanted} GROUP BY 1", keys)
    found = {key: np.full(bars, np.nan) for key, bars in lengths}
    for frame in tables.frames(f"SELECT trial_id, first_bar, len(returns) AS bars, returns {wanted}", keys):
        values, taken = frame["returns"].explode().to_numpy(), 0
        for key, first, bars in frame.drop("returns").iter_rows():
            found[key][first : first + bars] = values[taken : taken + bars]
            taken += bars
    return found
