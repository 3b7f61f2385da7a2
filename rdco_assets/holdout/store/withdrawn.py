"""Keeps a copy of used bars that were removed or replaced, so that they cannot come back as an unseen symbol."""

import polars as pl

from rdco_assets.data.series import Series
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.holdout.store.stores import Stores


def keep_if_used(stores: Stores, state: HoldoutState, series: Series) -> str | None:
    """The copy's name in the vault, or None for a series that needs none."""
    if series.kind != "bars":
        return None
    used = state.served_symbols | state.unaccounted
    used.update(*(block.symbols for block in state.symbol_blocks.values()))
    used.update(*(look.symbols for look in state.views.values()))
    for universe in {watch.started.universe for watch in state.watches.values() if watch.started.universe}:
        used |= read_lists(stores, state).related(universe, [series.symbol])
    return stores.vault.put("withdrawn", series.rows) if series.symbol in used else None


def withdrawn_bars(stores: Stores, state: HoldoutState, but: tuple[str, ...] = ()) -> dict[str, pl.DataFrame]:
    """The copies, each under a name that no symbol has, less those of the symbols in `but`."""
    return {
        f"the {row.symbol} that was withdrawn in ledger row {seq}": stores.vault.get(row.object)
        for seq, row in state.withdrawn.items()
        if row.object and row.object not in state.lost_objects and row.symbol not in but
    }
