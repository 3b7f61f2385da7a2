"""Finds the symbols that have bad prices in the bars that a query would read. It shows no price."""

from collections.abc import Collection

import polars as pl

from rdco_assets.data.quality import price_faults
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.store.landing import manifest, read_rows
from rdco_assets.holdout.store.snapshots import block_rows
from rdco_assets.holdout.store.stores import Stores


def faulty_symbols(stores: Stores, block: Block, trusted: Collection[str]) -> set[str]:
    """A fault counts only if it lies in the bars that the query would read.

    One after the block's end is hindsight: leaving its symbol out would spare a strategy the companies that later
    collapse. One that a revision brought cannot touch bars that are frozen.
    """
    faulty = {symbol for snapshot in block.snapshots for symbol in snapshot.faulty}
    if suspects := [series for series in manifest(stores).values() if series.fault and series.symbol not in faulty]:
        frozen = block_rows(stores, block, suspects)
        for symbol, rows in read_rows(stores, suspects).items():
            landed = rows.filter(pl.col("date") <= block.end)
            # Bars that the block still lacks will be frozen in a supplement, as they landed.
            if price_faults(landed if len(landed) > len(frozen[symbol]) else frozen[symbol]):
                faulty.add(symbol)
    return faulty - set(trusted)
