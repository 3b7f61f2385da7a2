"""Checks that what the ledger says was allowed, and that the vault and the access log have what it refers to."""

from collections import Counter, defaultdict
from itertools import takewhile

from rdco_assets.core.errors import IntegrityError
from rdco_assets.core.words import counted
from rdco_assets.holdout.feeds.access_log import AccessType, tallies
from rdco_assets.holdout.ledger.corrections import BlockRefrozen
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.ledger.rows import (
    BlockSealed,
    EpochOpened,
    PolicyAmended,
    QueryDebited,
    Recovered,
    ScoresOpened,
    Submitted,
    Viewed,
)
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import Counted
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.holdout.store.scores import open_scores, salted_hash
from rdco_assets.holdout.store.snapshots import check_file, thaw
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.storage.tables import ACCESS_LOG, LANDED_DATES
from rdco_assets.storage.warehouse import Reader

# For what is wrong in rows that are never rewritten, which `rdco ledger recover` would keep.
RESTORE = "Only an earlier backup is free of this: `rdco restore FILE DIR` opens one, without the work done since."
_ACCESS_TYPES: dict[type, AccessType] = {
    BlockSealed: "seal",
    BlockRefrozen: "seal",
    QueryDebited: "score",
    Viewed: "raw view",
}


def budget_faults(history: History) -> list[str]:
    """Blocks that answered more queries than they were sealed with, and candidates charged twice for an answer."""
    budgets = defaultdict(int, {sealed.block_id: sealed.budget for sealed in history.of(BlockSealed)})
    labels = {row.candidate_id: row.candidate.label for row in history.of(Submitted)}
    by_block, by_candidate = defaultdict(list), defaultdict(list)
    for row in history.rows:
        if isinstance(debit := row.event, QueryDebited):
            by_block[debit.block_id].append(row.day)
            by_candidate[debit.block_id, debit.candidate_id].append(row.day)
    return [
        f"Block {block} answered {len(days)} queries on a budget of {budgets[block]}, and went over it on "
        f"{days[budgets[block]]}. {RESTORE}"
        for block, days in by_block.items()
        if len(days) > budgets[block]
    ] + [
        f"{labels.get(key, 'A candidate')} [{key}] was charged twice on block {block}, again on {days[1]}. {RESTORE}"
        for (block, key), days in by_candidate.items()
        if len(days) > 1
    ]


def record_faults(history: History) -> list[str]:
    """Falls in N, queries whose rule was not registered before them, and opened scores that differ from their hash."""
    faults, n = [], 0
    for row in history.rows:
        if isinstance(row.event, Counted):
            if row.event.cumulative_n < n:
                faults.append(f"N falls from {n} to {row.event.cumulative_n} in row {row.seq}, of {row.day}.")
            n = row.event.cumulative_n
        if isinstance(debit := row.event, QueryDebited):
            source = history.rows[debit.bar_row - 1] if 0 < debit.bar_row < row.seq else row
            registered = (
                source.event.bar if isinstance(source.event, EpochOpened | PolicyAmended | BlockSealed) else None
            )
            if not (registered == debit.bar and source.at == debit.bar_registered_at <= row.at):
                faults.append(f"The rule of query {debit.query_number}, of {row.day}, was not registered before it.")
    for opened in history.of(ScoresOpened):
        answer = history.holdout.queries[opened.candidate_id].answer
        if not answer or salted_hash(opened.salt, opened.scores) != answer.scores_hash:
            faults.append(f"The opened scores of query {opened.query_number} are not the ones that were pledged.")
    return [f"{fault} {RESTORE}" for fault in faults]


def damaged_objects(stores: Stores, state: HoldoutState) -> dict[str, str]:
    """What is wrong with each file that the ledger names, by its name. It decrypts them, and shows nothing."""
    faults = {}
    for block in state.all_blocks.values():
        for snapshot in (snapshot for snapshot in block.snapshots if snapshot.object not in state.lost_objects):
            try:
                check_file(stores, snapshot)
                thaw(stores, snapshot)
            except IntegrityError as error:
                faults[snapshot.object] = f"Block {block.id}: {error.finding}"
    for version in (version for version in state.lists if version.object not in state.lost_objects):
        try:
            stores.vault.get(version.object)
        except IntegrityError as error:
            faults[version.object] = f"The list {version.name}: {error.finding}"
    for withdrawn in state.withdrawn.values():
        if withdrawn.object and withdrawn.object not in state.lost_objects:
            try:
                stores.vault.get(withdrawn.object)
            except IntegrityError as error:
                faults[withdrawn.object] = f"The withdrawn bars of {withdrawn.symbol}: {error.finding}"
    for answer in (query.answer for query in state.queries.values() if query.answer):
        if answer.scores_object not in state.lost_objects:
            try:
                open_scores(stores, answer)
            except IntegrityError as error:
                faults[answer.scores_object] = f"The scores of query {answer.query_number}: {error.finding}"
    return faults


def damaged_series(stores: Stores) -> tuple[dict[str, str], list[str]]:
    """What is wrong with each series' file, by its name, and where the warehouse misstates a sound one's dates."""
    series, damaged, misstated = manifest(stores), {}, []
    with stores.warehouse.read() as tables:
        stated = tables.frame(f"FROM {LANDED_DATES}")
    dates = dict(zip(*stated, strict=True))
    for symbol, landed in series.items():
        try:
            stored = stores.vault.get(landed.object, ["date"])["date"]
            if dates.get(symbol) is None or not stored.equals(dates[symbol]):
                misstated.append(f"The dates of {symbol} in `landed_dates` were altered.")
        except IntegrityError as error:
            damaged[landed.object] = f"The series {symbol}: {error.finding}"
    return damaged, misstated


def access_log_faults(tables: Reader, history: History) -> list[str]:
    """Rows that were taken from among the others, and seals, queries and looks that have lost their row."""
    [(absent, first, day)] = tables.tuples(f"""
        SELECT sum(seq - last - 1), min(last) + 1, arg_min("at", seq)[:10]
        FROM (SELECT seq, "at", lag(seq, 1, 0) OVER (ORDER BY seq) AS last FROM {ACCESS_LOG}) WHERE seq > last + 1
    """)
    faults = (
        [f"The access log lacks {counted(absent, 'row')}, from number {first}, written by {day}."] if absent else []
    )

    days: dict[tuple[str | None, AccessType], list[str]] = defaultdict(list)
    # A recorded loss may have taken the log with it.
    for row in takewhile(lambda entry: entry.kind != Recovered.kind, reversed(history.rows)):
        if isinstance(event := row.event, BlockSealed | BlockRefrozen | QueryDebited | Viewed):
            days[event.block_id, _ACCESS_TYPES[type(event)]].append(row.day)
    logged = Counter[tuple[str | None, AccessType]]()
    for tally in tallies(tables):
        logged[tally.block, tally.type] += tally.granted
    faults += [
        f"The ledger has {counted(count, kind)} of block {block}, from {min(own)} on, that the access log lacks."
        for (block, kind), own in reversed(days.items())
        if (count := len(own) - logged[block, kind]) > 0
    ]
    return [f"{fault} {RESTORE}" for fault in faults]
