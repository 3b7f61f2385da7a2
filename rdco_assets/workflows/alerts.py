"""Alerts through Apprise. Each goes to each address once; one that could not be delivered is tried again later."""

import logging
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from rdco_assets.core.errors import IntegrityError, StorageError
from rdco_assets.core.ids import content_id
from rdco_assets.holdout.news import headline
from rdco_assets.storage.files import locked, write_whole
from rdco_assets.workspace import Workspace

URLS_VARIABLE = "RDCO_ALERT_URLS"

log = logging.getLogger("rdco")


@dataclass(frozen=True)
class CheckOutcome:
    """One evaluation of an asset check, made at `at`, in seconds since 1970."""

    name: str
    passed: bool
    description: str
    at: float


class _Waiting(BaseModel):
    """An alert, and the hashes of the addresses that it has not reached. The addresses can hold secrets."""

    title: str
    body: str
    addresses: list[str]


class _Outbox(BaseModel):
    """`warehouse/alerts.json`. It is not a table, so that a damaged warehouse can still be reported."""

    announced_rows: set[str] = set()
    checks: dict[str, CheckOutcome] = {}
    waiting: list[_Waiting] = []


def announce_events(workspace: Workspace) -> None:
    """Send each holdout event that has not been sent."""
    rows = []
    with suppress(IntegrityError):  # The ledger's own check reports this.
        rows = [(entry.hash[:16], headline(entry)) for entry in workspace.stores.ledger.read().entries]
    with _outbox(workspace) as outbox:
        for key, text in rows:
            if text and key not in outbox.announced_rows:
                outbox.announced_rows.add(key)
                _post(outbox, workspace, "holdout", text)


def announce_checks(workspace: Workspace, outcomes: Sequence[CheckOutcome]) -> None:
    """Send each failure, unless the same check last failed in the same way. A pass sends nothing."""
    with _outbox(workspace) as outbox:
        for outcome in outcomes:
            last = outbox.checks.get(outcome.name)
            if last and last.at >= outcome.at:
                continue  # Both the command and the sensor report a run, and the sensor can be late.
            outbox.checks[outcome.name] = outcome
            if not outcome.passed and (not last or last.passed or last.description != outcome.description):
                _post(outbox, workspace, f"check {outcome.name} failed", outcome.description)


def announce_once(workspace: Workspace, subject: str, lines: Mapping[str, str]) -> None:
    """Send, in one alert, the lines whose keys have not been sent before."""
    with _outbox(workspace) as outbox:
        new = {key: line for name, line in lines.items() if (key := content_id(name)) not in outbox.announced_rows}
        if new:
            outbox.announced_rows |= set(new)
            _post(outbox, workspace, subject, "\n".join(new.values()))


def announce_damage(workspace: Workspace, error: IntegrityError) -> None:
    """Damage stops a command before any asset check can run, so it is sent as that check's failure."""
    announce_checks(workspace, [CheckOutcome("ledger_integrity", False, error.finding, time.time())])


@contextmanager
def _outbox(workspace: Workspace) -> Iterator[_Outbox]:
    """Yield the outbox, then deliver what waits in it. A failure here never undoes the work that it reports."""
    path = workspace.warehouse.folder / "alerts.json"
    with locked(path.with_name(".alerts.lock")):
        try:
            outbox = _Outbox.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            outbox = _Outbox()
        before = outbox.model_copy(deep=True)
        yield outbox
        if outbox != before:
            _save(outbox, path)
        _deliver(outbox, _addresses(workspace), path)


def _save(outbox: _Outbox, path: Path) -> None:
    outbox.waiting = [alert for alert in outbox.waiting if alert.addresses]
    with suppress(StorageError):
        write_whole(path, outbox.model_dump_json().encode())


def _post(outbox: _Outbox, workspace: Workspace, subject: str, body: str) -> None:
    title = f"rdco {workspace.root.name}: {subject}"
    outbox.waiting.append(_Waiting(title=title, body=body, addresses=list(_addresses(workspace))))


def _deliver(outbox: _Outbox, addresses: dict[str, str], path: Path) -> None:
    """Each delivery is saved as it is made, so that a crash can repeat only the one under way."""
    for number, (key, url) in enumerate(addresses.items(), start=1):
        for alert in [alert for alert in outbox.waiting if key in alert.addresses]:
            if not _notify(url, alert):
                log.warning(
                    "Alert address %d is not a valid Apprise address, or did not answer. It will be tried again.",
                    number,
                )
                break
            alert.addresses.remove(key)
            _save(outbox, path)


def _notify(url: str, alert: _Waiting) -> bool:
    from apprise import Apprise  # Slow to import, and most workspaces have no address.

    channel = Apprise()
    return bool(channel.add(url) and channel.notify(title=alert.title, body=alert.body, body_format="text"))


def _addresses(workspace: Workspace) -> dict[str, str]:
    urls = [*workspace.config.alerts.urls, *os.environ.get(URLS_VARIABLE, "").split()]
    return {content_id(url): url for url in urls}


def address_faults(workspace: Workspace) -> list[str] | None:
    """Which addresses Apprise does not know, by number, as they can hold secrets. None if there is no address."""
    if not (urls := list(_addresses(workspace).values())):
        return None
    from apprise import Apprise

    unknown = [number for number, url in enumerate(urls, start=1) if not Apprise().add(url)]
    return [f"Address {number} is not a valid Apprise address. Correct it." for number in unknown]
