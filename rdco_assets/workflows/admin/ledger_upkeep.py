"""`rdco ledger verify`, `export` and `recover`."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.integrity import recovery
from rdco_assets.holdout.ledger.rows import Recovered
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.state import principal
from rdco_assets.workspace import Workspace


def verify(workspace: Workspace) -> recovery.Damage:
    """Everything that is wrong with the key, the ledger and the vault."""
    with workspace.lock():
        damage = recovery.survey(workspace.stores)
        if not damage.faults:
            workspace.stores.ledger.read()  # Repairs an anchor that a crash left behind the chain.
        return damage


def export(workspace: Workspace) -> Iterator[str]:
    """The rows as they are stored, as JSON Lines. A damaged ledger is exported too, since that is the evidence."""
    with workspace.warehouse.read() as tables:
        history, _ = workspace.stores.ledger.inspect(tables)
    return (json.dumps(asdict(entry)) for entry in history.entries)


def propose_recovery(workspace: Workspace) -> recovery.Damage:
    damage = verify(workspace)
    if not damage.faults:
        raise RefusedError("The ledger, the key and the vault are sound, so there is nothing to recover.")
    return damage


def recover(workspace: Workspace) -> Recovered:
    with workspace.lock():
        loss = recovery.recover(workspace.stores, propose_recovery(workspace), principal())
        workspace.warehouse.publish_snapshot()
    announce_events(workspace)
    return loss
