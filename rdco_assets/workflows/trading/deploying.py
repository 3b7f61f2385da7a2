"""`rdco deploy` and `rdco incubate`: a frozen candidate starts to trade, with a sizing method and its capital."""

from collections.abc import Mapping
from dataclasses import dataclass

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.events import FrozenCandidate
from rdco_assets.core.trial import Candidate
from rdco_assets.core.words import listed
from rdco_assets.data.settings import INDEX_PREFIX
from rdco_assets.execution.account import Account
from rdco_assets.execution.decisions import Deployed, Incubated, MandateGranted
from rdco_assets.execution.mandates import active_grants, granted_mandate, mandate_name
from rdco_assets.holdout.ledger.trials import StrategyRegistered
from rdco_assets.holdout.ledger.watches import WatchStarted
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.holdout.store.wrong_bars import needed_series, removed_symbols
from rdco_assets.monitor.sizing_preview import SizingPreview
from rdco_assets.sizing import changes
from rdco_assets.sizing.book import SizingMethod
from rdco_assets.sizing.capital import LEAST_CAPITAL, available, equal_part, require_available
from rdco_assets.storage.tables import SWEEP_RESULTS
from rdco_assets.strategy.plugin import load
from rdco_assets.workflows.data.train import judge_quality, read_feed
from rdco_assets.workflows.research.as_traded import train_record
from rdco_assets.workflows.research.names import find_trials
from rdco_assets.workflows.research.sweeping import leaking_code
from rdco_assets.workflows.research.theses import registry
from rdco_assets.workflows.state import WorkspaceState, load_accounts, locked_state, principal, trading_state
from rdco_assets.workflows.trading.accounts import commit, new_account
from rdco_assets.workflows.trading.opening import open_account
from rdco_assets.workflows.trading.watches import still_watched
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Proposal:
    """A decision that is not made yet. It has a `preview` if TRAIN is long enough. `rivals` share its caps.

    `parts` is the capital that each strategy with none of its own would then have.
    """

    row: MandateGranted
    strategy: StrategyRegistered
    preview: SizingPreview | None
    rivals: tuple[str, ...]
    parts: Mapping[str, float]
    ledger_head: str


def propose_deploy(
    workspace: Workspace, typed: str, sizing: SizingMethod | None = None, capital: float | None = None
) -> Proposal:
    """It trades exactly what the holdout passed."""
    state = WorkspaceState.read(workspace)
    candidate, trial_id, strategy = _find(state, typed)
    query = state.holdout.queries.get(candidate.id)
    if query is None or query.verdict != "PASS":
        stands = "has not been submitted" if query is None else "is queued" if query.answer is None else "failed"
        raise RefusedError(
            f"Only a PASS on the holdout may be deployed, and {candidate.label} {stands}. "
            f"`rdco incubate {trial_id or typed}` follows it on the simulator, unvalidated."
        )
    if absent := sorted(needed_series(query.submission) & removed_symbols(workspace.stores, state.holdout)):
        raise RefusedError(f"{candidate.label} needs {listed(absent)}, which was removed. Import or fetch it first.")
    passed = query.submission.model_copy(update={"candidate": candidate})
    return _propose(state, Deployed, passed, passed.trial_id, strategy, sizing, capital)


def propose_incubation(
    workspace: Workspace, typed: str, sizing: SizingMethod | None = None, capital: float | None = None
) -> Proposal:
    with locked_state(workspace) as state:
        candidate, trial_id, strategy = _find(state, typed)
        with workspace.warehouse.read() as tables:
            crashed = tables.tuples(f"SELECT 1 FROM {SWEEP_RESULTS} WHERE trial_id = ? AND status != 'ok'", trial_id)
            leaks = leaking_code(tables).keys() & {cell.code_id for cell in (candidate, *candidate.cells)}
        if crashed or leaks:
            raise RefusedError(
                f"{candidate.label} crashed or looked ahead in its sweep. See `rdco explain {trial_id}`."
            )
        index = next((s.removeprefix(INDEX_PREFIX) for s in candidate.symbols if s.startswith(INDEX_PREFIX)), None)
        symbols, train_end = candidate.symbols[1:] if index else candidate.symbols, state.require_train_end()
        if absent := [symbol for symbol in symbols if symbol not in manifest(workspace.stores)]:
            raise RefusedError(f"No bars are imported for {listed(absent)}. Import or fetch them first.")
        feed = read_feed(workspace, state.holdout, train_end, symbols, [index] if index else [])
        quarantined = tuple(found.symbol for found in judge_quality(workspace, feed) if found.faults)
        state.serve(feed)  # Its backtest is shown even if the owner then says no.
    members = tuple(symbol for symbol in symbols if symbol not in quarantined)
    served = {name: len(rows) for name, rows in feed.custom.items()} | {"vix": feed.features["vix"].count()}
    features = tuple(name for name in strategy.features if served.get(name))
    frozen = FrozenCandidate(
        candidate=candidate, members=members, universe=index, quarantined=quarantined, features=features
    )
    return _propose(state, Incubated, frozen, trial_id, strategy, sizing, capital)


def grant_mandate(workspace: Workspace, proposal: Proposal) -> Account:
    """The first orders are planned by the next daily run."""
    row, candidate = proposal.row, proposal.row.candidate
    with trading_state(workspace, proposal.ledger_head) as state:
        _, change = open_account(state, row.broker, f"{row.kind} {row.mandate}")
        change.account = change.account.but(book=changes.add_mandate(change.account.book, granted_mandate(row)))
        change.events += [row] if candidate.code_id in state.book.strategies else [proposal.strategy, row]
        if candidate.id not in still_watched(change, state.holdout.watched):  # An incubated one is watched already.
            change.events.append(WatchStarted(**dict(row), candidate_id=candidate.id, since=row.on))
        return commit(state.ledger, change)


def _find(state: WorkspaceState, typed: str) -> tuple[Candidate, str | None, StrategyRegistered]:
    """By an id or a strategy's name. A thesis's name means its file as it is now, validated or not."""
    book = state.book
    is_swept = any(row.name == typed.strip() and not row.is_thesis for row in book.strategies.values())
    try:
        trial = (find_trials(state, typed) if is_swept else book.find(typed))[-1]
    except RefusedError as unknown:
        try:
            found = registry.find(state.workspace, book, typed)
        except RefusedError:
            raise unknown from None
        tried = [key for key, trial in book.trials.items() if trial.candidate.id == found.candidate.id]
        return found.candidate, tried[-1] if tried else None, found.strategy
    return trial.candidate, trial.id, book.strategy_of(trial)


def _propose(
    state: WorkspaceState,
    decision: type[MandateGranted],
    frozen: FrozenCandidate,
    trial_id: str | None,
    strategy: StrategyRegistered,
    sizing: SizingMethod | None,
    capital: float | None,
) -> Proposal:
    workspace = state.workspace
    broker = workspace.config.trading.broker if decision is Deployed else "simulator"
    if state.as_of is None:
        raise RefusedError(f"{state.benchmark} has no bars. Run `rdco fetch`, or `rdco import FILE`.")
    mandate = mandate_name(state.grants, frozen.candidate, trial_id or strategy.name, decision.kind, broker)
    synthetic = bool(workspace.config.invented_symbols & set(frozen.members))
    if synthetic and broker == "alpaca":
        raise RefusedError("Its surface is synthetic, so it can trade only on the simulator. Change `trading.broker`.")
    if strategy.is_thesis and (sizing == "follow" or capital):
        raise RefusedError(
            "A thesis buys one R at a time, and no limit may sell it, so it has no weights to follow and no capital. "
            "Leave out --sizing and --capital."
        )
    sizing = "managed" if strategy.is_thesis else sizing or workspace.config.sizing.method
    book = (load_accounts(workspace).get(broker) or new_account(workspace.config, broker, state.as_of, "")).book
    if not strategy.is_thesis:
        require_available(book, mandate, capital or (LEAST_CAPITAL if sizing == "follow" else None))
    free, train = available(book, mandate), train_record(workspace, state.holdout, frozen, strategy.source, book.equity)
    preview = SizingPreview.of(train, sizing, free, capital) if train else None
    row = decision(
        **{name: getattr(frozen, name) for name in FrozenCandidate.model_fields},
        trial_id=trial_id,
        broker=broker,
        on=state.as_of,
        principal=principal(),
        mandate=mandate,
        sleeve=load(strategy.source, workspace.config.sweep).metadata.sleeve,
        synthetic=synthetic,
        bands=preview.chosen.bands(workspace.config.drift) if preview else None,
        sizing=sizing,
        capital=preview.chosen.capital if preview else capital or (free if sizing == "follow" else None),
    )
    rivals = tuple(grant.mandate for grant in active_grants(state.grants, broker) if grant.mandate != mandate)
    after = [*(other for other in book.mandates if other.id != mandate), granted_mandate(row)]
    parts = {other.id: equal_part(after, book.equity) for other in after if other.is_strategy and other.capital is None}
    return Proposal(row, strategy, preview, rivals, parts, state.history.head)
