"""`rdco holdout view`, `log` and `sign-off`: a person's look past the wall, and the register of all looks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.holdout.feeds import views
from rdco_assets.holdout.feeds.access_log import Logged, Tally, tallies
from rdco_assets.holdout.feeds.symbol_wall import admitted
from rdco_assets.holdout.ledger.rows import SignedOff, Viewed
from rdco_assets.holdout.store.landing import landed_dates
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.storage.tables import ACCESS_LOG
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.holdout import verdicts
from rdco_assets.workflows.state import WorkspaceState, locked_state, principal
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class ViewRequest:
    """Left unset, the block is the sealed one, the dates the block's, and the symbols its own or the benchmark."""

    reason: str
    owner: str
    block: str | None = None
    symbols: Sequence[str] = ()
    start: date | None = None
    end: date | None = None


@dataclass(frozen=True)
class AccessLog:
    rows: list[Logged]
    tallies: list[Tally]
    open_exceptions: Mapping[int, Viewed]


def propose_view(state: WorkspaceState, request: ViewRequest) -> Viewed:
    """The ledger row that the look would write, with its consequence. It changes nothing."""
    state.require_train_end()
    workspace, holdout = state.workspace, state.holdout
    if not (request.reason.strip() and request.owner.strip()):
        raise RefusedError("A look at the holdout needs a --reason and an --owner who answers for it.")
    outside = {key: block for key, block in holdout.all_blocks.items() if block.state != "TRAIN"}
    block = outside.get(request.block.upper()) if request.block else holdout.sealed
    if block is None:
        problem = f"{request.block} is not a block beyond the wall" if request.block else "No block is sealed now"
        raise RefusedError(f"{problem}. Choose {listed(outside)} with --block; TRAIN is in the `bars` table.")
    span = max(request.start or block.start, block.start), min(request.end or block.end, block.end)
    if not any(span[0] <= day <= span[1] for day in state.sessions):
        raise RefusedError(
            f"Those dates hold no bar of block {block.id}, which runs from {block.start} to {block.end}."
        )
    symbols = tuple(dict.fromkeys(map(normal_symbol, request.symbols))) or block.symbols or (state.benchmark,)
    if not block.symbols:
        admitted(holdout, read_lists(workspace.stores, holdout).renames, symbols)
    elif others := [symbol for symbol in symbols if symbol not in block.symbols]:
        raise RefusedError(f"Block {block.id} holds {listed(block.symbols)}, and not {listed(others)}.")
    dates = landed_dates(workspace.stores, symbols)
    if absent := [s for s in symbols if not any(span[0] <= day <= span[1] for day in dates.get(s, []))]:
        raise RefusedError(
            f"Nothing is imported for {listed(absent)} on those dates. The `landed_bars` table lists what is."
        )
    return Viewed(
        block_id=block.id,
        symbols=symbols,
        span=span,
        reason=request.reason,
        owner=request.owner,
        principal=principal(),
        consequence=views.consequence(block, span, state.sessions, holdout.policy.holdout),
    )


def view(workspace: Workspace, request: ViewRequest, agreed: Viewed) -> pl.DataFrame:
    """Pay for the look as it was proposed, announce it, and return the bars."""
    with locked_state(workspace) as state:
        if propose_view(state, request) != agreed:
            raise RefusedError("The holdout changed while the look was being considered. Ask again.")
        state.record()
        bars = views.view(workspace.stores, state.ledger, agreed, workspace.config.access)
        verdicts.publish(workspace, state.holdout)
    announce_events(workspace, state.history)
    return bars


def sign_off(workspace: Workspace, row: int, by: str, note: str) -> None:
    """Close the exception that a look opened. It undoes nothing."""
    with locked_state(workspace) as state:
        if row not in state.holdout.open_exceptions:
            raise RefusedError(f"There is no open exception {row}. `rdco holdout log` lists the open ones.")
        if not by.strip():
            raise RefusedError("Say who signs it off, with --by.")
        state.record(SignedOff(view_row=row, by=by, note=note))
    announce_events(workspace, state.history)


def access_log(workspace: Workspace) -> AccessLog:
    holdout = WorkspaceState.read(workspace).holdout
    with workspace.warehouse.read() as tables:
        return AccessLog(tables.rows(ACCESS_LOG, Logged, "true ORDER BY seq"), tallies(tables), holdout.open_exceptions)
