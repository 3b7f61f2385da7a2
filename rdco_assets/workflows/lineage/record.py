"""`warehouse/lineage.json`. Losing it costs nothing but that each computed asset is out of date until its next run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydantic import BaseModel, ValidationError

from rdco_assets.core.errors import StorageError
from rdco_assets.storage.files import write_whole
from rdco_assets.workflows.research.planning import Cost
from rdco_assets.workspace import Workspace


class Provenance(BaseModel):
    """The versions of the code and of the parents that an asset was last computed from."""

    code: str
    parents: dict[str, str]


class Stamp(BaseModel):
    """`written` is the version that its step left, and `libraries` changes when a package is installed."""

    provenance: Provenance
    written: str
    libraries: int


class Price(BaseModel):
    """What the next sweep would spend. It stands while `key` does."""

    key: str
    costs: list[Cost] = []
    notes: list[str] = []
    refusal: str | None = None

    @property
    def new_trials(self) -> int:
        return sum(cost.new_trials for cost in self.costs)


class Record(BaseModel):
    stamps: dict[str, Stamp] = {}
    price: Price | None = None

    train: dict[str, tuple[str, str]] = {}
    """By who reads it, a hash of what TRAIN was read from, and its version."""


def read_record(workspace: Workspace) -> Record:
    try:
        return Record.model_validate_json(workspace.lineage_path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return Record()


@contextmanager
def editing_record(workspace: Workspace) -> Iterator[Record]:
    """A failure to write it never undoes the work that it records."""
    with workspace.warehouse.lock("lineage"):
        yield (record := read_record(workspace))
        with suppress(StorageError):
            write_whole(workspace.lineage_path, record.model_dump_json().encode())
