"""The checks on the holdout. Each returns what is wrong, in sentences; an empty list is a pass."""

from datetime import date, timedelta

from rdco_assets.core.errors import IntegrityError
from rdco_assets.core.words import with_remedy
from rdco_assets.holdout.integrity.ledger_audit import access_log_faults, budget_faults
from rdco_assets.holdout.integrity.recovery import survey
from rdco_assets.holdout.seal.reseal_calendar import due_reseal, next_reseal_date
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

# How long after a reseal's day its bars may take to be imported before that is worth a warning.
GRACE = timedelta(days=7)


def ledger_integrity(workspace: Workspace) -> list[str]:
    """The ledger's chain matches its checkpoint, the key is right, and no vault file was altered."""
    with workspace.lock():
        return [with_remedy(fault, IntegrityError.REMEDY) for fault in survey(workspace.stores).faults]


def access_log_complete(state: WorkspaceState) -> list[str]:
    """The access log has no gap in its numbering, and has every seal, query and look that the ledger has."""
    with state.workspace.warehouse.read() as reader:
        return access_log_faults(reader, state.history)


def budget(state: WorkspaceState) -> list[str]:
    """No block has answered more queries than it was sealed with, and no candidate was charged twice."""
    return budget_faults(state.history)


def reseal_calendar(state: WorkspaceState) -> list[str]:
    """Every reseal whose day has come has been made."""
    holdout = state.holdout
    if due := due_reseal(holdout, state.sessions):
        return [f"The reseal of {due.on} is due. Run `rdco run`, or leave it to the sensor."]
    day = next_reseal_date(holdout, state.sessions)
    if day and holdout.pin is None and date.today() > day + GRACE:
        return [
            f"The reseal of {day} waits for data: {state.benchmark} ends on {state.as_of}. Get newer bars with "
            "`rdco fetch` or `rdco import FILE`, then `rdco run`."
        ]
    return []


def exceptions_signed_off(state: WorkspaceState) -> list[str]:
    """Every human look at the holdout has been signed off."""
    return [
        f"Exception {row} is open: {look.owner}'s look at block {look.block_id} on {state.history.rows[row - 1].day}. "
        f"Once it is reviewed, close it with `rdco holdout sign-off {row} --by NAME`."
        for row, look in state.holdout.open_exceptions.items()
    ]
