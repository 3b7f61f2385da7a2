"""Finds what has been lost or altered, and records the loss so that work can go on."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path

from rdco_assets.core.errors import IntegrityError
from rdco_assets.data.series import Series
from rdco_assets.holdout.integrity.ledger_audit import budget_faults, damaged_objects, damaged_series, record_faults
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.ledger.marker import Marker, read_marker
from rdco_assets.holdout.ledger.rows import Imported, QueryAbandoned, QueryAnswered, QueryDebited, Recovered, Submitted
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.storage import Checkpoint, Transaction, now
from rdco_assets.holdout.store.landing import describe, stored_series, write_manifest
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.storage import tables
from rdco_assets.storage.chain import row_hash
from rdco_assets.storage.files import write_whole

# Tables that only repeat what the ledger says, or said. The next run fills them again.
_DERIVED = (
    tables.LANDED_DATES,
    tables.TRIALS,
    tables.GATE_FINDINGS,
    tables.GATE_RESULTS,
    tables.SURVIVORS,
    tables.HOLDOUT_BLOCKS,
    tables.HOLDOUT_VERDICTS,
)


@dataclass
class Damage:
    """`stored` is the ledger as it lies, and `sound` the rows before its first fault."""

    stored: History = field(default_factory=History)
    sound: History = field(default_factory=History)
    faults: list[str] = field(default_factory=list)
    lost_objects: list[str] = field(default_factory=list)
    rows_lost: bool = True
    warehouse_unreadable: bool = False
    key_lost: bool = False


def survey(stores: Stores) -> Damage:
    """Check the key, the chain, the checkpoint, the ledger's own rules and every vault file in use."""
    damage = Damage()
    try:
        stores.vault.check_key()
    except IntegrityError as error:
        damage.key_lost = True
        damage.faults.append(error.finding)
    try:
        with stores.warehouse.read() as reader:
            damage.stored, broken = stores.ledger.inspect(reader.uncached())
            missing = reader.missing_tables()
    except IntegrityError as error:
        damage.warehouse_unreadable = True
        damage.faults.append(error.finding)
        return damage
    damage.sound = History(damage.stored.rows[: broken.sound_rows]) if broken else damage.stored
    damage.rows_lost = bool(broken) or not damage.stored.rows
    if broken:
        damage.faults.append(f"The ledger cannot be trusted: {broken.fault}.")
    elif not damage.stored.rows:
        try:
            stores.check_never_used()
        except IntegrityError as error:
            damage.faults.append(error.finding)
    damage.faults += [f"The table `{table}` is missing." for table in missing]
    damage.faults += budget_faults(damage.sound) + record_faults(damage.sound)
    if damage.key_lost:
        damage.lost_objects = stores.vault.names()
    else:
        listed = tables.LANDED_BARS not in missing and tables.LANDED_DATES not in missing
        series, misstated = damaged_series(stores) if listed else ({}, [])
        damaged = damaged_objects(stores, damage.sound.holdout) | series
        damage.lost_objects = list(damaged)
        damage.faults += [*damaged.values(), *misstated]
    if not damage.faults:
        stores.ledger.advance_checkpoint(damage.sound)
    return damage


def recover(stores: Stores, damage: Damage, principal: str) -> Recovered:
    """Keep the sound rows and the highest N on record, and burn all that was sealed. What is set aside is archived."""
    checkpoint = stores.ledger.checkpoint() or Checkpoint(sealed_through=_frozen_through(stores))
    intact, state = _intact(damage.stored), damage.sound.holdout
    n = max(checkpoint.trials, intact.n, damage.sound.n)
    marker = (None if intact else read_marker(stores.ledger.marker_path)) or Marker()
    used = [checkpoint.sealed_through, intact.used_through, marker.sealed_through]
    sealed_through = max(filter(None, used), default=None)
    # From here until the last line the ledger stays refused, so a crash cannot leave the loss unrecorded.
    stores.ledger.set_checkpoint(damage.sound, trials=n, sealed_through=sealed_through, recovering=True)
    archive = _archive(stores, damage)
    stores.vault.create()
    in_use = [snapshot.object for block in state.all_blocks.values() for snapshot in block.snapshots]
    in_use += [query.answer.scores_object for query in state.queries.values() if query.answer]
    in_use += [version.object for version in state.lists]
    in_use += [row.object for row in state.withdrawn.values() if row.object]
    present, series = set(stores.vault.names()), _readable_series(stores)
    symbols = {download.symbol for _, download in series} | {
        imported.symbol for row in intact.of(Imported) for imported in row.series
    }
    loss = Recovered(
        cumulative_n=n,
        faults=tuple(damage.faults),
        rows_dropped=len(damage.stored) - len(damage.sound),
        archive=archive.name,
        sealed_through=sealed_through,
        lost_objects=tuple(name for name in in_use if name not in present),
        failed=_unresolved(intact, state),
        unaccounted=tuple(sorted(symbols)) if damage.rows_lost else (),
        principal=principal,
    )
    with stores.warehouse.write() as writer:
        writer.create_missing_tables()
        # An interrupted import can leave a second file for a symbol. The one in the manifest is the one committed.
        committed = {name for (name,) in writer.tuples(f"SELECT object FROM {tables.LANDED_BARS}")}
        series.sort(key=lambda pair: pair[0] in committed)
        writer.replace(tables.LEDGER, damage.sound.rows)
        transaction = Transaction(writer, damage.sound)
        transaction.append(loss)
        for table in _DERIVED:
            writer.replace(table, [])
        known = damage.sound.book.trials
        unknown = [key for (key,) in writer.tuples(f"SELECT trial_id FROM {tables.SWEEP_RESULTS}") if key not in known]
        for table in (tables.SWEEP_RESULTS, tables.TRIAL_RETURNS):
            writer.delete(table, "trial_id", unknown)
        landed = {download.symbol: describe(download, name) for name, download in series}
        write_manifest(writer, landed, {download.symbol: download for _, download in series})
    stores.ledger.set_checkpoint(transaction.history)
    return loss


def _intact(history: History) -> History:
    """The rows that still match their own hash, and can be read."""
    intact = []
    for row in history.rows:
        if row.hash == row_hash(row.seq, row.at, row.kind, row.body, row.prev_hash) and not row.fault and row.event:
            intact.append(row)
    return History(tuple(intact))


def _unresolved(intact: History, state: HoldoutState) -> tuple[Submitted, ...]:
    """Candidates that were charged for a query and that no intact row shows to have passed or been abandoned."""
    abandoned = {(row.candidate_id, row.block_id) for row in intact.of(QueryAbandoned)}
    queried = {row.candidate_id for row in intact.of(QueryDebited) if (row.candidate_id, row.block_id) not in abandoned}
    queried |= {answer.candidate_id for answer in intact.of(QueryAnswered)}
    queried -= {answer.candidate_id for answer in intact.of(QueryAnswered) if answer.verdict == "PASS"}
    suspects = {row.candidate_id: row for row in intact.of(Submitted) if row.candidate_id in queried}
    earlier = {row.candidate_id: row for loss in intact.of(Recovered) for row in loss.failed}
    return tuple(submission for key, submission in (earlier | suspects).items() if key not in state.failed)


def _archive(stores: Stores, damage: Damage) -> Path:
    stamp = now().replace(":", "")
    folder = stores.warehouse.folder / "recovered" / stamp
    folder.mkdir(parents=True)
    lines = "".join(json.dumps(asdict(entry)) + "\n" for entry in damage.stored.rows)
    write_whole(folder / "ledger.jsonl", lines.encode())
    if damage.warehouse_unreadable:
        for path in stores.warehouse.folder.glob(f"{stores.warehouse.path.name}*"):
            path.rename(folder / path.name)
    if damage.key_lost:
        stores.vault.set_aside_whole(folder, stamp)
    else:
        stores.vault.set_aside(damage.lost_objects, folder)
    return folder


def _readable_series(stores: Stores) -> list[tuple[str, Series]]:
    """Every series that the vault still has, by name. Where a symbol has two files, the longer comes last."""
    found = []
    for name in stores.vault.names("series"):
        with suppress(IntegrityError):
            found.append((name, stored_series(stores, name)))
    return sorted(found, key=lambda pair: len(pair[1].rows))


def _frozen_through(stores: Stores) -> date | None:
    """The last date of any block in the vault, which is all that tells what was sealed when the checkpoint is lost."""
    days: list[date] = []
    for name in stores.vault.names("block"):
        with suppress(IntegrityError):
            days.append(stores.vault.get(name)["date"].sort()[-1])
    return max(days, default=None)
