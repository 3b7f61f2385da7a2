"""`rdco remove`: takes out a series that was imported by mistake. The ledger keeps all that was done with it."""

from collections.abc import Mapping
from dataclasses import dataclass

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import suggestion
from rdco_assets.data.series import BILL_RATE, VIX
from rdco_assets.data.settings import INDEX_PREFIX
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.data.universe import Lists
from rdco_assets.execution.mandates import active_grants
from rdco_assets.holdout.store.landing import Landed, manifest
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.holdout.store.removal import remove_series
from rdco_assets.holdout.store.wrong_bars import needed_series, series_read
from rdco_assets.workflows.state import WorkspaceState, load_accounts, locked_state, principal
from rdco_assets.workspace import Workspace

_ALIASES = {"VIX": VIX, "RATES": BILL_RATE, "BILL": BILL_RATE}
_REVISE = "To correct it, import the right file with --revise."


@dataclass(frozen=True)
class Removal:
    """A removal that is not made yet. `trials` used the series, and the `queued` candidates need it."""

    series: Landed
    trials: tuple[str, ...]
    queued: tuple[str, ...]
    ledger_head: str


def propose(workspace: Workspace, typed: str) -> Removal:
    """Raises `RefusedError` if there is no such series, or if the workspace could not go on without it."""
    with locked_state(workspace) as state:
        series, lists = _find(state, manifest(workspace.stores), typed), read_lists(workspace.stores, state.holdout)
        _require_no_holdout_need(state, lists, series.symbol)
        _require_untraded(state, series.symbol)
        queued = (
            q.submission.candidate.label for q in state.holdout.queue if series.symbol in needed_series(q.submission)
        )
        return Removal(series, _trials_using(state, lists, series), tuple(queued), state.history.head)


def remove(workspace: Workspace, removal: Removal) -> None:
    with locked_state(workspace, removal.ledger_head) as state:
        _require_untraded(state, removal.series.symbol)  # An account can change with no ledger row.
        remove_series(workspace.stores, state.ledger, removal.series.symbol, removal.trials, principal())
        workspace.warehouse.publish_snapshot()


def _find(state: WorkspaceState, landed: Mapping[str, Landed], typed: str) -> Landed:
    """A custom series has its name in lower case, so the spelling as typed comes first."""
    typed = typed.strip()
    if typed in landed:
        return landed[typed]
    symbol = normal_symbol(typed)
    for name in (symbol, typed.lower(), _ALIASES.get(symbol, symbol)):
        if name in landed:
            return landed[name]
    if typed.lower() in state.holdout.newest_lists:
        raise RefusedError(f"{typed.lower()} is a list of tickers, and every version of a list is kept. {_REVISE}")
    advice = suggestion(symbol, landed) or ' `rdco sql "FROM landed_bars"` lists what is.'
    raise RefusedError(f"No series is imported as {symbol}.{advice}")


def _require_no_holdout_need(state: WorkspaceState, lists: Lists, symbol: str) -> None:
    holdout = state.holdout
    if holdout.epoch and symbol == holdout.benchmark:
        raise RefusedError(f"{symbol} is the benchmark of the seal, and every block's dates are its dates. {_REVISE}")
    for block in holdout.symbol_blocks.values():
        if block.state == "ACCRUING" and symbol in block.symbols:
            raise RefusedError(f"Block {block.id} is about to freeze {symbol}. Run `rdco run` first.")
    for query in holdout.charged:
        if any(series_read(holdout, lists, frozen, [symbol]) for frozen in holdout.run_by(query)):
            raise RefusedError(
                f"The query on {query.submission.candidate.label} is charged and needs {symbol}. Finish it first with "
                f"`rdco run`, or give it up with `rdco holdout abandon {query.submission.trial_id}`."
            )


def _require_untraded(state: WorkspaceState, symbol: str) -> None:
    books = [account.book for account in load_accounts(state.workspace).values()]
    users = [g.mandate for g in active_grants(state.grants) if g.frozen and symbol in needed_series(g.frozen)]
    users += [held.mandate for book in books for held in book.holdings if held.symbol == symbol]
    users += [leg.mandate for book in books for leg in book.legs if leg.symbol == symbol]
    if users:
        raise RefusedError(
            f"The mandate {users[0]} holds, trades or reads {symbol}. End it with `rdco retire {users[0]}`, and let "
            f"`rdco daily` sell what it holds. {_REVISE}"
        )
    if books and symbol == state.benchmark:
        raise RefusedError(f"{symbol} is the benchmark, and the paper account follows its dates. {_REVISE}")


def _trials_using(state: WorkspaceState, lists: Lists, series: Landed) -> tuple[str, ...]:
    book, symbol = state.book, series.symbol
    indexes = {INDEX_PREFIX + name for name in lists.memberships if lists.related(name, [symbol])}
    feature = "vix" if symbol == VIX else symbol
    return tuple(
        key
        for key, trial in book.trials.items()
        if symbol == BILL_RATE
        or not {symbol, *indexes}.isdisjoint(trial.candidate.symbols)
        or feature in book.strategy_of(trial).features
    )
