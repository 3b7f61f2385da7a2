"""Takes one series out of the manifest and the vault. What a block has frozen of it stays."""

from collections.abc import Sequence

from rdco_assets.holdout.ledger.corrections import SeriesRemoved
from rdco_assets.holdout.ledger.storage import Ledger
from rdco_assets.holdout.store.landing import manifest, stored_series
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.holdout.store.withdrawn import keep_if_used
from rdco_assets.storage import tables

_BY_SYMBOL = (tables.LANDED_BARS, tables.LANDED_DATES, tables.CROSS_CHECKS, tables.BARS, tables.DATA_QUALITY)
_JUDGED = (tables.GATE_FINDINGS, tables.GATE_RESULTS, tables.SURVIVORS)


def remove_series(stores: Stores, ledger: Ledger, symbol: str, outdated: Sequence[str], principal: str) -> None:
    """`outdated` are the trials that have no result at the gates until the next run."""
    landed = manifest(stores)
    kept = keep_if_used(stores, ledger.history.holdout, stored_series(stores, landed.pop(symbol).object))
    with ledger.transaction() as transaction:
        transaction.append(SeriesRemoved(symbol=symbol, object=kept, principal=principal))
        for table in _BY_SYMBOL:
            transaction.tables.delete(table, "symbol", [symbol])
        transaction.tables.delete(tables.CUSTOM_FEATURES, "name", [symbol])
        for table in _JUDGED:
            transaction.tables.delete(table, "trial_id", outdated)
    stores.vault.prune_series([series.object for series in landed.values()])
