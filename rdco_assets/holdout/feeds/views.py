"""A person's look at a block. It is recorded, and paid for, before a bar is read."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Literal

import polars as pl

from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.holdout.feeds.access_log import Access, log_granted
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.ledger.rows import Span, Viewed
from rdco_assets.holdout.ledger.storage import Ledger
from rdco_assets.holdout.settings import AccessSettings, HoldoutSettings
from rdco_assets.holdout.store.landing import manifest, read_rows
from rdco_assets.holdout.store.snapshots import block_rows, check_file, thaw
from rdco_assets.holdout.store.stores import Stores


def consequence(
    block: Block, span: Span, sessions: Sequence[date], settings: HoldoutSettings
) -> Literal["burned", "quarantined", "none"]:
    """An exception still burns a block that it would leave with under a year of unseen bars to judge on."""
    if block.state == "RETIRED":
        return "none"
    seen = (*block.quarantined, span)
    seen_bars = sum(any(first <= day <= last for first, last in seen) for day in sessions)
    length = block.bars if block.state == "SEALED" or block.symbols else settings.min_block_bars
    unseen = (length - seen_bars) * block.length / block.bars
    return "quarantined" if settings.on_view == "exception" and unseen >= BARS_PER_YEAR else "burned"


def view(stores: Stores, ledger: Ledger, look: Viewed, access: AccessSettings) -> pl.DataFrame:
    """The bars as a query would get them: frozen where the block has them, else as they landed."""
    state = ledger.history.holdout
    block, (first, last) = state.all_blocks[look.block_id], look.span
    block = replace(block, snapshots=tuple(part for part in block.snapshots if part.object not in state.lost_objects))
    for snapshot in block.snapshots:
        check_file(stores, snapshot)
    with ledger.transaction() as transaction:
        row = transaction.append(look).seq
        seen = Access(block.id, look.principal, "raw view", f"{first} to {last}", look.symbols)
        log_granted(transaction.tables, seen, row, access)
    landed = [series for series in manifest(stores).values() if series.symbol in look.symbols]
    frozen = (
        thaw(stores, block.snapshots[0]) if block.symbols and block.snapshots else block_rows(stores, block, landed)
    )
    frames = [
        pl.concat([frozen[symbol], rows])
        .unique("date", keep="first")
        .sort("date")
        .select(pl.lit(symbol).alias("symbol"), pl.all())
        for symbol, rows in read_rows(stores, landed).items()
    ]
    return pl.concat(frames).filter(pl.col("date").is_between(first, last))
