"""Trials' daily returns, in and out of the warehouse."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from rdco_assets.core.units import Floats
from rdco_assets.storage.tables import TRIAL_RETURNS
from rdco_assets.storage.warehouse import Reader, Writer

# DuckDB reads and rewrites rows by the thousand. With a whole trial to a row, that would be every trial ever run.
BARS_PER_ROW = 21


def store_returns(tables: Writer, returns: Mapping[str, Floats]) -> None:
    """By trial id. A trial that did not run has no returns, and gets no row."""
    frames = []
    for key, values in returns.items():
        firsts = np.arange(0, len(values), BARS_PER_ROW)
        parts = pl.Series(pa.LargeListArray.from_arrays(np.append(firsts, len(values)), values))
        frames.append(
            pl.DataFrame({"trial_id": pl.repeat(key, len(firsts), eager=True), "first_bar": firsts, "returns": parts})
        )
    tables.insert(TRIAL_RETURNS, pl.concat(frames) if frames else [])


def stored_returns(tables: Reader, trial_ids: Sequence[str]) -> dict[str, Floats]:
    """The daily net returns of those of the trials that ran."""
    wanted, keys = f"FROM {TRIAL_RETURNS} WHERE trial_id IN (SELECT unnest(?::VARCHAR[]))", list(trial_ids)
    lengths = tables.tuples(f"SELECT trial_id, max(first_bar + len(returns)) {wanted} GROUP BY 1", keys)
    found = {key: np.full(bars, np.nan) for key, bars in lengths}
    for frame in tables.frames(f"SELECT trial_id, first_bar, returns {wanted}", keys):
        for rows in frame.partition_by("trial_id"):
            counts = rows["returns"].list.len().to_numpy().astype(np.int64)
            values = rows["returns"].explode().to_numpy()
            shifts = rows["first_bar"].to_numpy() - (counts.cumsum() - counts)
            found[rows.item(0, "trial_id")][np.arange(len(values)) + shifts.repeat(counts)] = values
    return found
