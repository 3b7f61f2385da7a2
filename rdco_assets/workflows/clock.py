"""`--as-of`: pinning the pipeline date. History can be replayed, but not rewound."""

from datetime import date
from typing import Literal

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.ledger.rows import ClockSet
from rdco_assets.workflows.state import WorkspaceState

# None leaves the pin as it is.
AsOf = date | Literal["latest"] | None


def pin_for(as_of: AsOf, current: date | None) -> date | None:
    if isinstance(as_of, date) and as_of > date.today():
        raise RefusedError(f"--as-of {as_of} is in the future. Give {date.today()} or earlier, or `latest`.")
    return None if as_of == "latest" else as_of or current


def move_clock(state: WorkspaceState, as_of: AsOf) -> WorkspaceState:
    holdout = state.holdout
    pin = pin_for(as_of, holdout.pin)
    if pin == holdout.pin:
        return state.record()
    sessions = state.sessions_through(pin, state.benchmark)
    if not sessions or (holdout.as_of and sessions[-1] < holdout.as_of):
        raise RefusedError(
            f"The pipeline date is already {holdout.as_of}, and it never moves back. Give that date or a later one."
        )
    state.workspace.stores.ledger.append(ClockSet(pin=pin, as_of=sessions[-1]))
    return WorkspaceState.of(state.workspace).record()
