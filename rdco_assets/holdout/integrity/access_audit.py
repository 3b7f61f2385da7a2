"""Checks that the access log, which is not chained, has every access that the ledger has."""

from collections import Counter
from itertools import takewhile

from rdco_assets.core.words import counted
from rdco_assets.holdout.feeds.access_log import AccessType, tallies
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.ledger.rows import BlockSealed, QueryDebited, Recovered, Viewed
from rdco_assets.storage.tables import ACCESS_LOG
from rdco_assets.storage.warehouse import Reader


def access_log_faults(tables: Reader, history: History) -> list[str]:
    """Rows that were taken from among the others, and seals, queries and looks that have lost their row."""
    [(absent,)] = tables.tuples(f"SELECT coalesce(max(seq), 0) - count(DISTINCT seq) FROM {ACCESS_LOG}")
    faults = [f"The access log lacks {counted(absent, 'row')}, by its numbering."] if absent else []

    # A recorded loss may have taken the log with it.
    newest = takewhile(lambda entry: entry.kind != Recovered.kind, reversed(history.rows))
    since = History(tuple(newest)[::-1])
    unlogged = Counter[tuple[str | None, AccessType]]()
    unlogged.update((row.block_id, "seal") for row in since.of(BlockSealed))
    unlogged.update((row.block_id, "score") for row in since.of(QueryDebited))
    unlogged.update((row.block_id, "raw view") for row in since.of(Viewed))
    for tally in tallies(tables):
        unlogged[tally.block, tally.type] -= tally.granted
    return faults + [
        f"The ledger has {counted(count, kind)} of block {block} that the access log lacks."
        for (block, kind), count in (+unlogged).items()
    ]
