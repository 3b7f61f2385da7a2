"""`rdco deploy` and `rdco incubate`: a frozen candidate starts to trade, or to be followed."""

from dataclasses import dataclass

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.trial import Candidate
from rdco_assets.core.words import listed
from rdco_assets.data.settings import INDEX_PREFIX
from rdco_assets.execution.broker import BrokerName
from rdco_assets.holdout.feeds.train import train_feed
from rdco_assets.holdout.ledger.decisions import Deployed, Incubated, MandateGranted
from rdco_assets.holdout.ledger.trials import StrategyRegistered
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.monitor.traded_record import TradedRecord
from rdco_assets.sizing import changes
from rdco_assets.sizing.book import Mandate, Origin
from rdco_assets.storage.tables import SWEEP_RESULTS
from rdco_assets.strategy.loader import load
from rdco_assets.workflows.data.train import judge_quality, serve
from rdco_assets.workflows.research.as_traded import traded_record
from rdco_assets.workflows.research.sweeping import leaking_code
from rdco_assets.workflows.research.theses import registry
from rdco_assets.workflows.state import WorkspaceState, principal
from rdco_assets.workflows.trading.accounts import Account, commit
from rdco_assets.workflows.trading.mandates import active_grants
from rdco_assets.workflows.trading.opening import open_account
from rdco_assets.workflows.trading.watches import start_watch
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Proposal:
    """A decision that is not made yet. `record` is its as-traded backtest, if TRAIN is long enough for one."""

    row: MandateGranted
    strategy: StrategyRegistered
    record: TradedRecord | None
    ledger_head: str


@dataclass(frozen=True)
class _Subject:
    candidate: Candidate
    trial_id: str | None
    members: tuple[str, ...]
    universe: str | None
    quarantined: tuple[str, ...]
    features: tuple[str, ...]


def propose_deploy(workspace: Workspace, typed: str) -> Proposal:
    """It trades exactly what the holdout passed."""
    state = WorkspaceState.of(workspace)
    candidate, trial_id, strategy = _find(state, typed)
    query = state.holdout.queries.get(candidate.id)
    if query is None or query.verdict != "PASS":
        stands = "has not been submitted" if query is None else "is queued" if query.answer is None else "failed"
        raise RefusedError(
            f"Only a PASS on the holdout may be deployed, and {candidate.label} {stands}. "
            f"`rdco incubate {trial_id or typed}` follows it on the simulator, unvalidated."
        )
    passed = query.submission
    subject = _Subject(candidate, passed.trial_id, passed.members, passed.universe, passed.quarantined, passed.features)
    return _propose(state, Deployed, workspace.config.trading.broker, subject, strategy)


def propose_incubation(workspace: Workspace, typed: str) -> Proposal:
    state = WorkspaceState.of(workspace)
    candidate, trial_id, strategy = _find(state, typed)
    with workspace.warehouse.read() as tables:
        crashed = tables.tuples(f"SELECT 1 FROM {SWEEP_RESULTS} WHERE trial_id = ? AND status != 'ok'", trial_id)
        if crashed or leaking_code(tables).keys() & {cell.code_id for cell in (candidate, *candidate.cells)}:
            raise RefusedError(
                f"{candidate.label} crashed or looked ahead in its sweep. See `rdco explain {trial_id}`."
            )
    index = next((name.removeprefix(INDEX_PREFIX) for name in candidate.symbols if name.startswith(INDEX_PREFIX)), None)
    listed_symbols, train_end = () if index else candidate.symbols, state.require_train_end()
    if absent := [symbol for symbol in listed_symbols if symbol not in manifest(workspace.stores)]:
        raise RefusedError(f"No bars are imported for {listed(absent)}. Import or fetch them first.")
    rate = workspace.config.data.cash_rate_percent
    feed = train_feed(workspace.stores, state.holdout, train_end, listed_symbols, rate, [index] if index else [])
    quarantined = tuple(found.symbol for found in judge_quality(workspace, feed) if found.faults)
    members = tuple(symbol for symbol in listed_symbols if symbol not in quarantined)
    served = {name: len(rows) for name, rows in feed.custom.items()} | {"vix": feed.features["vix"].count()}
    features = tuple(name for name in strategy.features if served.get(name))
    subject = _Subject(candidate, trial_id, members, index, quarantined, features)
    with workspace.lock():  # Its backtest is shown even if the owner then says no.
        state = serve(WorkspaceState.of(workspace), feed)
    return _propose(state, Incubated, "simulator", subject, strategy)


def grant_mandate(workspace: Workspace, proposal: Proposal) -> Account:
    """The first orders are planned by the next daily run."""
    row = proposal.row
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        state.require_head(proposal.ledger_head)
        _, change = open_account(state, row.broker, f"{row.kind} {row.mandate}")
        origin: Origin = "deployed" if isinstance(row, Deployed) else "incubated"
        mandate = Mandate(id=row.mandate, sleeve=row.sleeve, origin=origin, horizon=row.candidate.horizon)
        change.account = change.account.but(book=changes.add_mandate(change.account.book, mandate))
        change.events += [] if row.candidate.code_id in state.book.strategies else [proposal.strategy]
        change.events.append(row)
        start_watch(state, change, row)
        return commit(workspace, change)


def _find(state: WorkspaceState, typed: str) -> tuple[Candidate, str | None, StrategyRegistered]:
    """By an id, or a thesis by its name, which need not have been validated."""
    try:
        trial = state.book.find(typed)[-1]
    except RefusedError as unknown:
        try:
            found = registry.find(state, typed)
        except RefusedError:
            raise unknown from None
        tried = [key for key, trial in state.book.trials.items() if trial.candidate.id == found.candidate.id]
        return found.candidate, tried[-1] if tried else None, found.strategy
    return trial.candidate, trial.id, state.book.strategy_of(trial)


def _propose(
    state: WorkspaceState,
    decision: type[MandateGranted],
    broker: BrokerName,
    subject: _Subject,
    strategy: StrategyRegistered,
) -> Proposal:
    workspace, candidate = state.workspace, subject.candidate
    mandate, day = subject.trial_id or strategy.name, state.as_of
    if day is None:
        raise RefusedError(f"{state.benchmark} has no bars. Run `rdco fetch`, or `rdco import FILE`.")
    for grant in active_grants(state.history):
        same = grant.frozen.candidate.id == candidate.id if grant.frozen else grant.code_id == candidate.code_id
        if same and grant.frozen and (grant.origin == "deployed" or decision is Incubated):
            raise RefusedError(f"{candidate.label} is already {grant.origin}, as {grant.mandate}.")
        if same and grant.frozen and grant.broker != broker:
            raise RefusedError(f"It is incubated on the simulator. End that first: `rdco retire {grant.mandate}`.")
        if not same and grant.mandate == mandate:
            raise RefusedError(f"An earlier version is trading as {mandate}. End that first: `rdco retire {mandate}`.")
        if same and grant.broker == broker:
            mandate = grant.mandate  # Its holdings carry over.
    synthetic = bool(workspace.config.invented_symbols & set(subject.members))
    if synthetic and broker == "alpaca":
        raise RefusedError("Its surface is synthetic, so it can trade only on the simulator. Change `trading.broker`.")
    record = traded_record(state, subject, strategy.source)
    row = decision(
        **vars(subject),
        broker=broker,
        on=day,
        principal=principal(),
        mandate=mandate,
        sleeve=load(strategy.source).strategy.metadata.sleeve,
        synthetic=synthetic,
        bands=record.bands(workspace.config.drift) if record else None,
    )
    return Proposal(row, strategy, record, state.history.head)
