"""Prints the false alarms of reconciling and joining, for `docs/data.md`: `python -m benchmarks.stated_actions`.

It needs `RDCO_REAL_DATA`. Those files state no events, so each step in Yahoo's adjusted close is written out as the
dividend that Yahoo would list, and the symbol is read again. Short updates are cut from two vendors' bars.
"""

import sys
from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import polars as pl

from benchmarks.prices import FOLDER
from rdco_assets.core.errors import DataError
from rdco_assets.data.join import join
from rdco_assets.data.readers import ReadOptions, read_paths, read_table

YAHOO_FILES = ("etfs", "stocks_2000_2024", "stocks_departed_2000_2020")
SMALLEST_PAYOUT = 1e-4
UPDATES_A_PAIR = 10


def stated_dividends():
    factor, before = pl.col("adj_close") / pl.col("close"), pl.col("close").shift()
    payout, symbols, events = 1 - factor.shift() / factor, 0, 0
    for name in YAHOO_FILES:
        for rows in pl.read_parquet(FOLDER / f"prices/{name}.parquet").partition_by("symbol"):
            rows = rows.with_columns(dividend=pl.when(payout > SMALLEST_PAYOUT).then(payout * before).otherwise(0))
            symbols, events = symbols + 1, events + (rows["dividend"] > 0).sum()
            try:
                read_table(rows, name, ReadOptions())
            except DataError as error:
                print(str(error).partition(". ")[0])
    print(f"{events:,} dividends of {symbols} symbols were stated.")


def short_updates():
    yahoo, stooq = (
        {series.symbol: series for series in read_paths([FOLDER / f"prices/{name}.parquet"], ReadOptions())}
        for name in ("etfs", "etfs_stooq")
    )
    random, shared = np.random.default_rng(0), sorted(yahoo.keys() & stooq.keys())
    pairs = {"the same fund": [(s, s) for s in shared] * len(shared), "another fund": list(permutations(shared, 2))}
    for common in (1, 2, 5, 15):
        for label, own in pairs.items():
            refused = Counter()
            for stored, offered in own * UPDATES_A_PAIR:
                first = random.integers(len(stooq[offered].rows) - common - 1)
                update = replace(stooq[offered], rows=stooq[offered].rows[first : first + common + 1])
                old = yahoo[stored].rows.filter(pl.col("date").is_in(update.rows["date"][:-1].implode()))
                if len(old) == common:
                    refused[join(replace(yahoo[stored], rows=old), update).refused] += 1
            print(f"{common:>2} dates in common, {label}: {refused[True]:,} of {refused.total():,} refused")


if __name__ == "__main__":
    if FOLDER is None:
        sys.exit("Set RDCO_REAL_DATA to a folder that holds prices/*.parquet.")
    stated_dividends()
    short_updates()
