"""Delivery through Apprise. An alert goes to each address once; one that did not arrive is tried again later."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from rdco_assets.core.errors import StorageError
from rdco_assets.core.ids import content_id
from rdco_assets.storage.files import write_whole
from rdco_assets.workspace import Workspace

URLS_VARIABLE = "RDCO_ALERT_URLS"
FILE_NAME = "alerts.json"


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


class Outbox(BaseModel):
    """`warehouse/alerts.json`. It is not a table, so that a damaged warehouse can still be reported."""

    announced_rows: set[str] = set()
    checks: dict[str, CheckOutcome] = {}
    failing_since: dict[str, float] = {}
    waiting: list[_Waiting] = []
    data_awaited_until: AwareDatetime | None = None


def read_outbox(workspace: Workspace) -> Outbox:
    try:
        return Outbox.model_validate_json((workspace.warehouse.folder / FILE_NAME).read_bytes())
    except (FileNotFoundError, ValidationError):
        return Outbox()


@contextmanager
def open_outbox(workspace: Workspace) -> Iterator[Outbox]:
    """Yield the outbox, then deliver what waits in it. A failure here never undoes the work that it reports."""
    path = workspace.warehouse.folder / FILE_NAME
    with workspace.warehouse.lock("alerts"):
        outbox = read_outbox(workspace)
        before = outbox.model_copy(deep=True)
        yield outbox
        if outbox != before:
            _save(outbox, path)
        _deliver(outbox, _addresses(workspace), path)


def _save(outbox: Outbox, path: Path) -> None:
    outbox.waiting = [alert for alert in outbox.waiting if alert.addresses]
    with suppress(StorageError):
        write_whole(path, outbox.model_dump_json().encode())


def post(outbox: Outbox, workspace: Workspace, subject: str, body: str) -> None:
    title = f"rdco {workspace.root.name}: {subject}"
    outbox.waiting.append(_Waiting(title=title, body=body, addresses=list(_addresses(workspace))))


def _deliver(outbox: Outbox, addresses: dict[str, str], path: Path) -> None:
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
    """A service refuses a message that is too long, and Apprise an empty one. Either would hold up all later alerts."""
    from apprise import Apprise, OverflowMode  # Slow to import, and most workspaces have no address.

    channel = Apprise()
    if not channel.add(url):
        return False
    for service in channel:
        if service.overflow_mode == OverflowMode.UPSTREAM:
            service.overflow_mode = OverflowMode.SPLIT
    return bool(channel.notify(title=alert.title, body=alert.body or alert.title, body_format="text"))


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
