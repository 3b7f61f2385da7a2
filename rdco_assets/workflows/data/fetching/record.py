"""What earlier fetches found, so that it is not asked again. It holds no price, and losing it costs only requests."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from pydantic import BaseModel, ValidationError

from rdco_assets.data.calendar import sessions
from rdco_assets.storage.files import write_whole
from rdco_assets.workspace import Workspace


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
        return Record.model_validate_json((workspace.fetch_record_path).read_bytes())
    except (FileNotFoundError, ValidationError):
        return Record()


@contextmanager
def editing_record(workspace: Workspace) -> Iterator[Record]:
    with workspace.warehouse.lock("fetch"):
        record = read_record(workspace)
        yield record
        write_whole(workspace.fetch_record_path, record.model_dump_json().encode())


def last_failures(workspace: Workspace) -> list[str]:
    return [failure for source in read_record(workspace).sources.values() for failure in source.failures]


def start_schedule(workspace: Workspace) -> bool:
    """Record that the owner has fetched, and return whether that has turned the schedule on."""
    with editing_record(workspace) as record:
        is_first, record.run_by_hand = not record.run_by_hand, True
    return is_first and workspace.config.fetch.schedule == "auto"


def reason_to_skip(workspace: Workspace, day: date) -> str | None:
    """Why the evening's fetch does not run. A workspace uses the network only after its owner has."""
    setting = workspace.config.fetch.schedule
    if setting == "off":
        return "`fetch.schedule` is off."
    if setting == "auto" and not read_record(workspace).run_by_hand:
        return 'Nothing is fetched until you have run `rdco fetch` once, or set `fetch.schedule = "on"`.'
    return None if sessions(day, day) else "The exchange was closed today."
