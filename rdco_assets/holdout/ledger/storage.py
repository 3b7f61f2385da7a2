"""The append-only ledger, and the anchor outside the warehouse that shows when its tail is cut."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from rdco_assets.core.errors import IntegrityError, StorageError
from rdco_assets.core.words import counted
from rdco_assets.holdout.ledger.trials import lifetime_count
from rdco_assets.storage.chain import GENESIS, Break, Entry, Event, History, first_break
from rdco_assets.storage.files import write_whole
from rdco_assets.storage.tables import LEDGER
from rdco_assets.storage.warehouse import Reader, Warehouse, Writer


class Anchor(BaseModel):
    """The ledger's length and last hash, and the two facts that must outlive its loss: N, and `used_through`."""

    rows: int = 0
    head: str = GENESIS
    trials: int = 0
    sealed_through: date | None = None
    recovering: bool = False


@dataclass
class Transaction:
    """Ledger rows and table changes that are committed together."""

    tables: Writer
    history: History

    def append(self, event: Event) -> Entry:
        self.history = self.history.extended(event, now())
        self.tables.insert(LEDGER, self.history.entries[-1:])
        return self.history.entries[-1]


@dataclass(frozen=True)
class Ledger:
    warehouse: Warehouse
    anchor_path: Path

    def read(self) -> History:
        """The whole ledger, verified. A valid chain that is ahead of its anchor repairs the anchor."""
        with self.warehouse.read() as tables:
            return self._verified(tables)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self.warehouse.lock():
            if not self.warehouse.path.exists():
                self.read()  # A lost warehouse must be reported, not started again.
            with self.warehouse.write() as tables:
                transaction = Transaction(tables, self._verified(tables))
                before = len(transaction.history)
                if self.anchor() is None:
                    self.move_anchor(transaction.history)
                yield transaction
            if len(transaction.history) > before:
                with suppress(StorageError):  # The rows are committed, and the next read repairs the anchor.
                    self.move_anchor(transaction.history)

    def append(self, *events: Event) -> None:
        with self.transaction() as transaction:
            for event in events:
                transaction.append(event)

    def anchor(self) -> Anchor | None:
        try:
            return Anchor.model_validate_json(self.anchor_path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def move_anchor(self, history: History) -> None:
        trials, used = lifetime_count(history), used_through(history)
        self.write_anchor(Anchor(rows=len(history), head=history.head, trials=trials, sealed_through=used))

    def write_anchor(self, anchor: Anchor) -> None:
        self.anchor_path.parent.mkdir(mode=0o700, exist_ok=True)
        write_whole(self.anchor_path, anchor.model_dump_json().encode(), 0o600)

    def inspect(self, tables: Reader) -> tuple[History, Break | None]:
        """The rows as they are stored, and the first thing wrong with them."""
        entries = tables.rows(LEDGER, Entry, "true ORDER BY seq")
        return History(tuple(entries)), first_break(entries) or self._anchor_break(entries)

    def _verified(self, tables: Reader) -> History:
        history, broken = self.inspect(tables)
        if broken:
            raise IntegrityError(f"The ledger cannot be trusted: {broken.fault}.")
        if (anchor := self.anchor()) and anchor.rows < len(history):
            with suppress(StorageError):
                self.move_anchor(history)
        return history

    def _anchor_break(self, entries: list[Entry]) -> Break | None:
        anchor, rows = self.anchor(), len(entries)
        if anchor is None:
            return Break(rows, f"its anchor {self.anchor_path} is missing or unreadable") if entries else None
        if anchor.recovering:
            return Break(min(rows, anchor.rows), "a recovery was interrupted")
        if anchor.rows > rows:
            cause = (
                "its tail was cut or an older warehouse was restored" if rows else "the warehouse is missing or empty"
            )
            return Break(rows, f"it has {counted(rows, 'row')} and its anchor has seen {anchor.rows}, so {cause}")
        if anchor.rows and entries[anchor.rows - 1].hash != anchor.head:
            return Break(0, f"row {anchor.rows} is not the one in its anchor, so it was rewritten or replaced")
        return None


def used_through(history: History) -> date | None:
    """The last date that was ever sealed, served or viewed. After a loss, no earlier date is fresh evidence."""
    days = [*history.values("sealed_through"), *history.values("through"), *(end for _, end in history.values("span"))]
    return max((date.fromisoformat(day) for day in days if day), default=None)


def now() -> str:
    """The time as the ledger writes it. These strings sort in time order."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
