"""Trials' daily returns, in and out of the warehouse."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter

import numpy as np
import polars as pl
import pyarrow as pa

from rdco_assets.core.units import Floats
from rdco_assets.storage.tables import TRIAL_RETURNS
from rdco_assets.storage.warehouse import Reader, Warehouse, Writer

# DuckDB reads and rewrites rows by the thousand. With a whole trial to a row, that would be every trial ever run.
BARS_PER_ROW = 21
TRIALS_PER_BATCH = 500
BATCHES_KEPT = 2


def store_returns(tables: Writer, returns: Mapping[str, Floats]) -> None:
    """By trial id. A trial that did not run has no returns, and gets no row."""
    if not returns:
        return
    firsts = [np.arange(0, len(values), BARS_PER_ROW) for values in returns.values()]
    trial, first_bar = np.repeat(np.arange(len(firsts)), list(map(len, firsts))), np.concatenate(firsts)
    starts = np.cumsum([0, *map(len, returns.values())])
    offsets = np.append(starts[trial] + first_bar, starts[-1])
    parts = pl.Series(pa.LargeListArray.from_arrays(offsets, np.concatenate(list(returns.values()))))
    ids = pl.Series(list(returns)).gather(trial)
    tables.insert(TRIAL_RETURNS, pl.DataFrame({"trial_id": ids, "first_bar": first_bar, "returns": parts}))


def stored_returns(tables: Reader, trial_ids: Sequence[str]) -> dict[str, Floats]:
    """The daily net returns of those of the trials that ran."""
    query = f"""
        SELECT trial_id, min(rowid), max(rowid) FROM {TRIAL_RETURNS}
        WHERE trial_id IN (SELECT unnest(?::VARCHAR[])) GROUP BY 1
    """
    if (spans := tables.frame(query, list(trial_ids))).is_empty():
        return {}
    # Trials that were swept together lie together. DuckDB skips to a range of rows, but reads all to match ids.
    query = f"SELECT trial_id, first_bar, returns FROM {TRIAL_RETURNS} WHERE rowid BETWEEN ? AND ?"
    near = tables.frames(query, spans[:, 1].min(), spans[:, 2].max())
    parts: dict[str, list[tuple[int, Floats]]] = {key: [] for key in spans["trial_id"]}
    for rows in near:
        keys, firsts = rows["trial_id"].rle_id().to_numpy(), rows["first_bar"].to_numpy()
        starts = np.flatnonzero(np.append(True, (np.diff(keys) != 0) | (np.diff(firsts) != BARS_PER_ROW)))
        offsets = np.append(0, rows["returns"].list.len().cum_sum())[starts]
        runs = np.split(rows["returns"].explode().to_numpy(), offsets[1:])
        for key, first, values in zip(rows["trial_id"].gather(starts), firsts[starts].tolist(), runs, strict=True):
            if key in parts:
                parts[key].append((first, values))
    return {key: np.concatenate([run[1] for run in sorted(runs, key=itemgetter(0))]) for key, runs in parts.items()}


def returns_reader(warehouse: Warehouse, trial_ids: Sequence[str], *, keep_all: bool) -> Callable[[str], Floats]:
    """A function from an id to its returns, which are empty if it has none. They are read a batch at a time.

    Unless it is to `keep_all`, memory does not grow with the trials, and they are best asked for in order.
    """
    batch_of = {key: place // TRIALS_PER_BATCH for place, key in enumerate(trial_ids)}

    @lru_cache(maxsize=None if keep_all else BATCHES_KEPT)
    def batch(number: int) -> dict[str, Floats]:
        with warehouse.read() as tables:
            return stored_returns(tables, trial_ids[number * TRIALS_PER_BATCH : (number + 1) * TRIALS_PER_BATCH])

    return lambda key: (batch(batch_of[key]) if key in batch_of else {}).get(key, np.empty(0))
