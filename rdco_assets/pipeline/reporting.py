"""Tells Dagster what a command or a notebook's call has changed. It loads Dagster only if an asset is among that."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rdco_assets.core.errors import RdcoError
from rdco_assets.core.ids import content_id
from rdco_assets.storage.files import write_whole
from rdco_assets.workspace import Workspace

if TYPE_CHECKING:
    from dagster import DagsterInstance

    from rdco_assets.workflows.state import WorkspaceState


@contextmanager
def reported(workspace: Workspace) -> Iterator[Workspace]:
    """A refused or interrupted command may have changed something too. After Ctrl-C, that is left to the sensor."""
    before, is_cancelled = workspace.fingerprint(), False
    try:
        yield workspace
    except KeyboardInterrupt:
        is_cancelled = True
        raise
    finally:
        with suppress(RdcoError, OSError):
            if not is_cancelled and workspace.fingerprint() not in (before, *_last_report(workspace)):
                from rdco_assets.workflows.state import WorkspaceState

                report(WorkspaceState.read(Workspace.open(workspace.root)))


def report(state: "WorkspaceState", instance: "DagsterInstance | None" = None) -> None:
    """It never fails the work that it reports: what stops it stops the next run too, which says so."""
    from rdco_assets.workflows.views.asset_states import asset_states

    workspace = state.workspace
    with suppress(RdcoError, OSError), workspace.warehouse.lock("reporting"):
        with workspace.warehouse.read() as tables:
            fingerprint = workspace.fingerprint()
            state.ledger.catch_up(tables)  # A halt may have come.
        assets = asset_states(state)
        if (digest := content_id([found.digest for found in assets])) not in _last_report(workspace):
            from rdco_assets.pipeline.events import report_changes
            from rdco_assets.pipeline.instance import open_instance

            with nullcontext(instance) if instance else open_instance(workspace) as opened:
                report_changes(opened, state, assets)
        write_whole(_path(workspace), f"{fingerprint} {digest}".encode())


def _last_report(workspace: Workspace) -> list[str]:
    """The workspace's fingerprint then, and a hash of all that was reported."""
    return _path(workspace).read_text(errors="replace").split() if _path(workspace).exists() else []


def _path(workspace: Workspace) -> Path:
    return workspace.dagster_home / "reported"
