"""The small file that goes into git and says that a ledger exists, so that a clone does not start a new count."""

from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from rdco_assets.core.errors import StorageError
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.ledger.rows import BlockSealed
from rdco_assets.storage.files import write_whole

MARKER_NAME = "rdco-ledger.json"


class Marker(BaseModel):
    """`first_row` is a hash, `sealed_at` the time of the newest seal, and `sealed_through` is the checkpoint's."""

    about: str = "Commit this file. It records that this workspace has a ledger, which git does not keep."
    first_row: str | None = None
    sealed_at: str | None = None
    sealed_through: date | None = None

    @classmethod
    def of(cls, history: History) -> Self:
        seals = [row.at for row in history.rows if row.kind == BlockSealed.kind]
        first_row = history.rows[0].hash if history else None
        return cls(first_row=first_row, sealed_at=max(seals, default=None), sealed_through=history.used_through)

    @property
    def description(self) -> str:
        if self.sealed_at is None:
            return "a ledger"
        return f"a ledger that was sealed on {self.sealed_at[:10]}, through {self.sealed_through}"


def read_marker(path: Path) -> Marker | None:
    """One that cannot be read, as after a merge conflict, still says that there was a ledger."""
    try:
        return Marker.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        return Marker()


def keep_marker(path: Path, history: History) -> None:
    """Brings it up to date, if it can be written. An empty ledger never replaces the record of another."""
    stored, current = read_marker(path), Marker.of(history)
    if stored is None or (history and stored != current):
        with suppress(StorageError):
            write_whole(path, f"{current.model_dump_json(indent=2)}\n".encode())
