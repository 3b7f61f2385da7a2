"""What earlier fetches found, so that it is not asked again. It holds no price, and losing it costs only requests."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from pydantic import BaseModel, ValidationError

from rdco_assets.storage.files import locked, write_whole
from rdco_assets.workspace import Workspace

FILE_NAME = "fetch.json"


class SourceRecord(BaseModel):
    """By symbol: the last date that the source delivered, or the day on which it had nothing current."""

    through: dict[str, date] = {}
    lacking: dict[str, date] = {}
    failures: list[str] = []


class Record(BaseModel):
    """`warehouse/fetch.json`."""

    run_by_hand: bool = False
    sources: dict[str, SourceRecord] = {}

    def of(self, label: str) -> SourceRecord:
        return self.sources.setdefault(label, SourceRecord())


def read_record(workspace: Workspace) -> Record:
    try:
        return Record.model_validate_json((workspace.warehouse.folder / FILE_NAME).read_bytes())
    except (FileNotFoundError, ValidationError):
        return Record()


@contextmanager
def editing_record(workspace: Workspace) -> Iterator[Record]:
    with locked(workspace.warehouse.folder / ".fetch.lock"):
        record = read_record(workspace)
        yield record
        write_whole(workspace.warehouse.folder / FILE_NAME, record.model_dump_json().encode())


def last_failures(workspace: Workspace) -> list[str]:
    return [failure for source in read_record(workspace).sources.values() for failure in source.failures]
