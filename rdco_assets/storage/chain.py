"""Ledger rows and the hash chain that links them. The format is documented in docs/ledger.md."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict

from rdco_assets.core.ids import canonical_json

GENESIS = "0" * 64


class Event(BaseModel):
    """The body of a ledger row. Each subclass names its `kind`."""

    model_config = ConfigDict(frozen=True)

    kind: ClassVar[str]


E = TypeVar("E", bound=Event)


@dataclass(frozen=True)
class Entry:
    seq: int
    at: str
    kind: str
    body: str
    prev_hash: str
    hash: str

    def event(self, model: type[E]) -> E:
        return model.model_validate_json(self.body)


@dataclass(frozen=True)
class History:
    """The rows of a ledger, oldest first."""

    entries: tuple[Entry, ...] = ()

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def head(self) -> str:
        return self.entries[-1].hash if self.entries else GENESIS

    def of(self, model: type[E]) -> Iterator[E]:
        return (entry.event(model) for entry in self.entries if entry.kind == model.kind)

    def latest(self, field: str) -> Any:
        """A field's value in the newest row that has it, or None."""
        return next(self.values(field), None)

    def values(self, field: str) -> Iterator[Any]:
        """A field's value in each row that has it, newest first."""
        for entry in reversed(self.entries):
            if f'"{field}":' in entry.body and field in (body := json.loads(entry.body)):
                yield body[field]

    def extended(self, event: Event, at: str) -> "History":
        """This history and one more row. Times never run backwards, even if the machine's clock does."""
        at = max(at, self.entries[-1].at) if self.entries else at
        seq, body = len(self) + 1, canonical_json(event.model_dump(mode="json"))
        entry = Entry(seq, at, event.kind, body, self.head, row_hash(seq, at, event.kind, body, self.head))
        return History((*self.entries, entry))


@dataclass(frozen=True)
class Break:
    """Where a chain stops being valid. The first `sound_rows` rows are intact."""

    sound_rows: int
    fault: str


def row_hash(seq: int, at: str, kind: str, body: str, prev_hash: str) -> str:
    return hashlib.sha256(f"{seq}\n{at}\n{kind}\n{body}\n{prev_hash}".encode()).hexdigest()


def first_break(entries: Sequence[Entry]) -> Break | None:
    """The first fault in rows sorted by `seq`."""
    previous = GENESIS
    hashes = {entry.hash for entry in entries} | {GENESIS}
    for number, entry in enumerate(entries, start=1):
        if entry.seq != number:
            fault = "was removed" if entry.seq is None or entry.seq > number else "is preceded by a repeated row"
        elif entry.prev_hash != previous and entry.prev_hash in hashes:
            fault = "is out of order"
        elif entry.hash != row_hash(entry.seq, entry.at, entry.kind, entry.body, entry.prev_hash):
            fault = "was edited"
        elif entry.prev_hash != previous:
            # The row is sound in itself, so the one before it was edited and given a new hash.
            return Break(max(0, number - 2), f"row {max(1, number - 1)} was edited or replaced")
        else:
            previous = entry.hash
            continue
        return Break(number - 1, f"row {number} {fault}")
    return None
