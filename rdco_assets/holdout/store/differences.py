"""Compares a block's frozen bars with the stored ones. It gives symbols, and never a price or a date."""

from collections.abc import Collection, Iterator

import polars as pl

from rdco_assets.data.join import MAX_FAR_SHARE, is_replaced
from rdco_assets.data.quality import price_faults
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.store.landing import Landed, manifest, read_rows
from rdco_assets.holdout.store.snapshots import thaw
from rdco_assets.holdout.store.stores import Stores


def replaced_symbols(stores: Stores, block: Block) -> set[str]:
    """The stored series that are now another series than the frozen one, or lack its dates."""
    return {
        series.symbol
        for series, frozen, stored in _pairs(stores, block, block.revised)
        if _lacks_dates(series, frozen, stored) or is_replaced(series.kind, frozen, stored)
    }


def mended_symbols(stores: Stores, block: Block) -> set[str]:
    """The series that were frozen with impossible prices or false jumps, and are now stored without."""
    faulty = block.revised.intersection(symbol for snapshot in block.snapshots for symbol in snapshot.faulty)
    return {series.symbol for series, _, stored in _pairs(stores, block, faulty) if not price_faults(stored)}


def _lacks_dates(series: Landed, frozen: pl.DataFrame, stored: pl.DataFrame) -> bool:
    """A custom series has few dates, and an ordinary revision may move one or two."""
    allowed = max(MAX_FAR_SHARE * len(frozen), 2 if series.kind == "series" else 0)
    return len(frozen.join(stored, on="date", how="anti")) > allowed


def _pairs(
    stores: Stores, block: Block, symbols: Collection[str]
) -> Iterator[tuple[Landed, pl.DataFrame, pl.DataFrame]]:
    """Each frozen part of each series, with the stored rows over its dates."""
    landed = [series for series in manifest(stores).values() if series.symbol in symbols] if symbols else []
    for part in (thaw(stores, snapshot) for snapshot in block.snapshots if landed):
        for series in (series for series in landed if series.symbol in part):
            frozen, rows = part[series.symbol], read_rows(stores, [series])[series.symbol]
            yield series, frozen, rows.filter(pl.col("date").is_between(frozen["date"][0], frozen["date"][-1]))
