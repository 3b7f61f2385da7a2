"""Whether the evening's fetch runs. A workspace uses the network only after its owner has."""

from datetime import date

from rdco_assets.data.calendar import sessions
from rdco_assets.workflows.data.fetching.record import editing_record, read_record
from rdco_assets.workspace import Workspace


def start_schedule(workspace: Workspace) -> bool:
    """Record that the owner has fetched, and return whether that has turned the schedule on."""
    with editing_record(workspace) as record:
        is_first, record.run_by_hand = not record.run_by_hand, True
    return is_first and workspace.config.fetch.schedule == "auto"


def reason_to_skip(workspace: Workspace, day: date) -> str | None:
    setting = workspace.config.fetch.schedule
    if setting == "off":
        return "`fetch.schedule` is off."
    if setting == "auto" and not read_record(workspace).run_by_hand:
        return 'Nothing is fetched until you have run `rdco fetch` once, or set `fetch.schedule = "on"`.'
    return None if sessions(day, day) else "The exchange was closed today."
