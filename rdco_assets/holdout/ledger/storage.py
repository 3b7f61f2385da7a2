"""Reads, verifies and appends to the stored ledger. A checkpoint outside the warehouse shows when its tail is cut."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from rdco_assets.core.errors import IntegrityError, StorageError
from rdco_assets.core.events import Event
from rdco_assets.core.words import counted
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.ledger.kinds import Row
from rdco_assets.holdout.ledger.marker import keep_marker
from rdco_assets.storage.chain import GENESIS, Break, first_break
from rdco_assets.storage.files import write_whole
from rdco_assets.storage.tables import LEDGER
from rdco_assets.storage.warehouse import Reader, Warehouse, Writer


class Checkpoint(BaseModel):
    """The ledger's length and last hash, and the two facts that must outlive its loss: N, and `used_through`."""

    rows: int = 0
    head: str = GENESIS
    trials: int = 0
    sealed_through: date | None = None
    recovering: bool = False


@dataclass(frozen=True)
class StoredLedger:
    """The `ledger` table, its checkpoint and its marker, as they lie on disk."""

    warehouse: Warehouse
    checkpoint_path: Path
    marker_path: Path

    def read(self) -> History:
        with self.warehouse.read() as tables:
            return self.verified(tables)

    def verified(self, tables: Reader) -> History:
        history, broken = self.inspect(tables)
        if broken:
            raise IntegrityError(f"The ledger cannot be trusted: {broken.fault}.")
        self.advance_checkpoint(history)
        return history

    def inspect(self, tables: Reader) -> tuple[History, Break | None]:
        """The rows as they are stored, and the first thing wrong with them."""
        rows = tables.rows(LEDGER, Row, "true ORDER BY seq")
        broken = first_break(rows) or self._checkpoint_break(rows)
        return History(tuple(rows)), _first_unreadable(rows[: broken.sound_rows] if broken else rows) or broken

    def checkpoint(self) -> Checkpoint | None:
        try:
            return Checkpoint.model_validate_json(self.checkpoint_path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def advance_checkpoint(self, history: History) -> None:
        """Moves it and the marker up to a sound chain. What cannot be written now, the next read writes."""
        with self.warehouse.lock():
            checkpoint = self.checkpoint()
            if (checkpoint or Checkpoint()).rows < len(history):
                with suppress(StorageError):
                    self.set_checkpoint(history)
            if checkpoint:
                keep_marker(self.marker_path, history)

    def set_checkpoint(self, history: History, **changes: object) -> None:
        new = Checkpoint(rows=len(history), head=history.head, trials=history.n, sealed_through=history.used_through)
        self.checkpoint_path.parent.mkdir(mode=0o700, exist_ok=True)
        write_whole(self.checkpoint_path, new.model_copy(update=changes).model_dump_json().encode(), 0o600)

    def _checkpoint_break(self, stored: Sequence[Row]) -> Break | None:
        checkpoint, rows, name = self.checkpoint(), len(stored), f"its checkpoint {self.checkpoint_path}"
        if checkpoint is None:
            return Break(rows, f"{name} is missing or unreadable") if stored else None
        if checkpoint.recovering:
            return Break(min(rows, checkpoint.rows), "a recovery was interrupted")
        if checkpoint.rows > rows:
            cause = (
                "its tail was cut or an older warehouse was restored" if rows else "the warehouse is missing or empty"
            )
            return Break(rows, f"it has {counted(rows, 'row')} and {name} has seen {checkpoint.rows}, so {cause}")
        if checkpoint.rows and stored[checkpoint.rows - 1].hash != checkpoint.head:
            return Break(0, f"row {checkpoint.rows} is not the one in {name}, so it was rewritten or replaced")
        return None


def _first_unreadable(rows: Sequence[Row]) -> Break | None:
    return next((Break(row.seq - 1, f"row {row.seq} cannot be read") for row in rows if row.fault), None)


@dataclass
class Transaction:
    """Ledger rows and table changes that are committed together."""

    tables: Writer
    history: History

    def append(self, event: Event) -> Row:
        self.extend([event])
        return self.history.rows[-1]

    def extend(self, events: Iterable[Event]) -> None:
        before = len(self.history)
        for event in events:
            self.history = self.history.extended(event, now())
        self.tables.insert(LEDGER, self.history.rows[before:])


@dataclass(eq=False)
class Ledger:
    """A ledger that has been read and verified. What is appended through it extends `history` too."""

    stored: StoredLedger
    history: History

    def catch_up(self, tables: Reader) -> None:
        """The chain is verified again only if it, or its checkpoint, no longer ends where `history` does."""
        end = tables.tuples(f"SELECT count(*), coalesce(arg_max(hash, seq), ?) FROM {LEDGER}", GENESIS)
        checkpoint, known = self.stored.checkpoint() or Checkpoint(), (len(self.history), self.history.head)
        if end != [known] or (checkpoint.rows, checkpoint.head) != known or checkpoint.recovering:
            self.history = self.stored.verified(tables)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        stored, warehouse = self.stored, self.stored.warehouse
        with warehouse.lock():
            if not warehouse.path.exists():
                stored.read()  # A lost warehouse must be reported, not started again.
            with warehouse.write() as tables:
                self.catch_up(tables)
                if stored.checkpoint() is None:
                    stored.set_checkpoint(self.history)
                transaction = Transaction(tables, self.history)
                yield transaction
            self.history = transaction.history
            stored.advance_checkpoint(self.history)

    def append(self, *events: Event) -> None:
        with self.transaction() as transaction:
            transaction.extend(events)


def now() -> str:
    """The time as the ledger writes it. These strings sort in time order."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
