"""`rdco ledger verify`, `export`, `recover`, `start-afresh` and `declare`."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.integrity import recovery
from rdco_assets.holdout.ledger.marker import Marker
from rdco_assets.holdout.ledger.rows import Recovered, StartedAfresh
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.state import principal
from rdco_assets.workspace import Workspace


def verify(workspace: Workspace) -> recovery.Damage:
    """Everything that is wrong with the key, the ledger and the vault."""
    with workspace.lock():
        return recovery.survey(workspace.stores)


def export(workspace: Workspace) -> Iterator[str]:
    """The rows as they are stored, as JSON Lines. A damaged ledger is exported too, since that is the evidence."""
    workspace.stores.check_not_missing()
    with workspace.warehouse.read() as tables:
        history, _ = workspace.stores.ledger.inspect(tables)
    return (json.dumps(asdict(entry)) for entry in history.rows)


def propose_recovery(workspace: Workspace) -> recovery.Damage:
    damage = verify(workspace)
    if not damage.faults:
        raise RefusedError("The ledger, the key and the vault are sound, so there is nothing to recover.")
    return damage


def recover(workspace: Workspace) -> Recovered:
    with workspace.lock(), workspace.accounts_lock():
        loss = recovery.recover(workspace.stores, propose_recovery(workspace), principal())
        workspace.warehouse.publish_snapshot()
    announce_events(workspace)
    return loss


def propose_fresh_start(workspace: Workspace) -> Marker:
    if marker := workspace.stores.missing_ledger():
        return marker
    raise RefusedError(
        "No ledger is missing here, and one that exists is never started again. `rdco init DIR` makes a new workspace."
    )


def start_afresh(workspace: Workspace) -> None:
    """Begins a new ledger in place of a missing one, with a row that says so."""
    with workspace.lock():
        workspace.stores.start_with(StartedAfresh(**dict(propose_fresh_start(workspace)), principal=principal()))
