"""Ledger rows and the hash chain that links them. The format is documented in docs/ledger.md."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

GENESIS = "0" * 64


@dataclass(frozen=True)
class Entry:
    seq: int
    at: str
    kind: str
    body: str
    prev_hash: str
    hash: str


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


def next_entry(last: Entry | None, at: str, kind: str, body: str) -> Entry:
    """Times never run backwards, even if the machine's clock does."""
    seq, at, previous = (last.seq + 1, max(at, last.at), last.hash) if last else (1, at, GENESIS)
    return Entry(seq, at, kind, body, previous, row_hash(seq, at, kind, body, previous))
