"""The daily round, in the steps that the assets run one by one. Each can be repeated, and finishes what was begun."""

import logging
import os
from collections.abc import Callable, Sequence
from datetime import date, timedelta

from rdco_assets.core.words import counted
from rdco_assets.data.series import RESEARCH_ONLY_SOURCE
from rdco_assets.data.vendors.settings import Addresses
from rdco_assets.data.vendors.timing import Clock, finished_session
from rdco_assets.execution.account import Account, AccountChange
from rdco_assets.execution.alpaca_access import AlpacaAccess
from rdco_assets.execution.replanning import needs_plan
from rdco_assets.execution.settings import PAPER_URL
from rdco_assets.holdout.ledger.headlines import headlines
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.storage.trading_tables import DEPLOYMENTS
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.data import fetching
from rdco_assets.workflows.data.required_symbols import traded_symbols
from rdco_assets.workflows.holdout import job
from rdco_assets.workflows.jobs import Jobs
from rdco_assets.workflows.lineage.dependencies import SETTLEMENT
from rdco_assets.workflows.lineage.provenance import computing
from rdco_assets.workflows.state import (
    AsOf,
    WorkspaceState,
    halting_state,
    load_accounts,
    locked_accounts,
    locked_state,
)
from rdco_assets.workflows.trading import alerts, asset_checks, round_schedule
from rdco_assets.workflows.trading.accounts import TROUBLE, commit
from rdco_assets.workflows.trading.drift import PaperResults, publish_drift
from rdco_assets.workflows.trading.lateness import lateness
from rdco_assets.workflows.trading.live import DAILY_JOB, LiveMarket
from rdco_assets.workflows.trading.opening import open_live
from rdco_assets.workflows.trading.planning import draft, put_in_place
from rdco_assets.workflows.trading.replaying import replay_sessions
from rdco_assets.workflows.trading.sending import send_orders
from rdco_assets.workflows.trading.settling import settle_account
from rdco_assets.workflows.trading.signals import SignalRunner, record_signals
from rdco_assets.workflows.trading.watches import end_watches
from rdco_assets.workspace import Config, Workspace

# A halt can come between any two steps, so one that changes an account reads it afresh, under the accounts' lock.
Step = Callable[[WorkspaceState, LiveMarket], None]


def signals(state: WorkspaceState, live: LiveMarket) -> None:
    record_signals(state.workspace, SignalRunner(live, state.book, state.holdout), state.sessions)


def settlement(state: WorkspaceState, live: LiveMarket) -> None:
    with locked_accounts(state) as accounts:
        for account in accounts.values():
            _commit(state, settle_account(live, account), live.day)


def plan(state: WorkspaceState, live: LiveMarket) -> None:
    """Strategies run before the lock is taken, so that a slow one cannot hold up a halt."""
    runner = SignalRunner(live, state.book, state.holdout)
    today = {broker: runner.to_trade(account) for broker, account in load_accounts(state.workspace).items()}
    with locked_accounts(state) as accounts:
        for broker, account in accounts.items():
            if needs_plan(account, today[broker], live.day):
                paper = PaperResults.read(state.workspace, broker)
                drafted = draft(paper, live, account, today[broker], state.authorized(broker))
                _commit(state, put_in_place(live.config, account, drafted), live.day)


def orders(state: WorkspaceState, live: LiveMarket | None = None) -> None:
    """It needs no prices."""
    workspace = state.workspace
    with locked_accounts(state) as accounts:
        for broker, account in accounts.items():
            if account.has_orders_to_send(state.as_of):
                change = send_orders(workspace.config, account, state.authorized(broker), workspace.halt_is_waiting)
                commit(state.ledger, change)


def drift(state: WorkspaceState, live: LiveMarket) -> None:
    accounts = list(load_accounts(state.workspace).values())
    publish_drift(state.workspace, SignalRunner(live, state.book, state.holdout), accounts)


STEPS = (signals, settlement, plan, orders, drift)


def run_steps(state: WorkspaceState, steps: Sequence[Step] = STEPS) -> None:
    """With no account open, it reads nothing past the wall."""
    if accounts := list(load_accounts(state.workspace).values()):
        state.record()
        live = open_live(state, accounts, DAILY_JOB, ", ".join(step.__name__ for step in steps))
        for step in steps:
            step(state, live)


def close_day(state: WorkspaceState) -> list[Account]:
    """Write the state file and the snapshot. Returns the accounts, to be announced once the lock is released."""
    with locked_accounts(state) as stored:
        workspace, accounts = state.workspace, list(stored.values())
        alerts.write_state(workspace, state.as_of, accounts, asset_checks.problems(state) if accounts else [])
    workspace.warehouse.publish_snapshot()
    return accounts


def publish_deployments(state: WorkspaceState) -> None:
    with state.workspace.warehouse.read() as reader:
        if reader.holds(DEPLOYMENTS, state.grants):
            return
    with state.workspace.warehouse.write() as tables:
        tables.replace(DEPLOYMENTS, state.grants)


def run_daily(
    workspace: Workspace,
    jobs: Jobs,
    as_of: AsOf,
    tell: Callable[[str], None],
    *,
    replay: bool = False,
    if_due: bool = False,
) -> list[str] | None:
    """`rdco daily`: set the date, fetch, trade, and make any due reseal. Returns what to warn of.

    With `if_due` it is one try of the unattended round, and returns None if the round does not run.
    """
    if if_due and (reason := reason_to_skip(workspace)):
        tell(reason)
        return None
    with locked_state(workspace) as state:
        rows_before = len(state.history)
        if replay:
            tell(f"Replayed {counted(replay_sessions(state, as_of), 'earlier session')}.")
        state.move_clock(as_of)
    outcomes = refresh(state, logging.getLogger("rdco").info)  # Downloads do not hold the lock.
    for outcome in outcomes:
        for line in (f"{outcome.label}: {outcome.summary}", *(f"Warning: {failure}" for failure in outcome.failures)):
            tell(line)
    if if_due and (reason := reason_to_wait(workspace, outcomes)):
        tell(reason)
        return None
    with locked_state(workspace) as state:
        failed = [check for check in jobs.run_daily(state) if check.name not in ("broker_reachable", "fetch_succeeded")]
        job.launch_if_due(state, jobs)
    for line in headlines(state.history.rows[rows_before:]).values():
        tell(line)
    findings = [finding for check in failed for finding in check.description.splitlines()]
    return findings + list(filter(None, [lateness(state.as_of, state.holdout.pin)]))


def act_now(workspace: Workspace, *, halting: bool = False) -> list[str]:
    """The round at once, after the owner has changed the book. Returns what keeps a symbol from trading.

    A halt waits for no other work, and leaves the record of signals and drift to the next daily run.
    """
    with (halting_state if halting else locked_state)(workspace) as state:
        written = [*SETTLEMENT, "target_positions", "orders", *(() if halting else ("live_signals", "drift"))]
        with computing(state, written):
            run_steps(state, (settlement, plan, orders) if halting else STEPS)
        accounts = close_day(state)
    announce_events(workspace, state.history)
    alerts.announce(workspace, accounts)
    return asset_checks.reconciliation(workspace) + asset_checks.fresh_data(workspace)


def refresh(state: WorkspaceState, progress: Callable[[str], None]) -> list[fetching.Outcome]:
    """Fetch, if the owner has turned that on, and get Alpaca's own bars for what trades there, unless pinned."""
    if state.holdout.pin:
        return []
    workspace, last_session = state.workspace, finished_session(Clock().now(), timedelta())
    is_on = not fetching.reason_to_skip(workspace, last_session)
    needs_alpaca = "alpaca" in load_accounts(workspace) and _has_alpaca_bars(workspace.config)
    if not (is_on or needs_alpaca):
        return []
    from rdco_assets.workflows.data.fetching import sources

    outcomes = sources.fetch(workspace, progress=progress) if is_on else []
    if needs_alpaca:
        history = workspace.stores.open_ledger().history  # The fetch may have changed an index's members.
        traded = traded_symbols(workspace, read_lists(workspace.stores, history.holdout), history.grants, "alpaca")
        outcomes.append(sources.fetch_symbols(workspace, "alpaca", sorted({workspace.config.data.benchmark, *traded})))
    return outcomes


def reason_to_skip(workspace: Workspace) -> str | None:
    """Why an unattended round need not even download now."""
    return round_schedule.reason_to_skip(workspace, Clock().now())


def reason_to_wait(workspace: Workspace, outcomes: Sequence[fetching.Outcome]) -> str | None:
    """Why an unattended round does not run yet, after the downloads of `refresh`."""
    needs_alpacas_bars = workspace.config.fetch.bars == RESEARCH_ONLY_SOURCE
    at_alpaca = [outcome for outcome in outcomes if needs_alpacas_bars and outcome.label == "alpaca"]
    unquoted = {symbol for outcome in at_alpaca for symbol in (*outcome.failed, *outcome.behind)}
    return round_schedule.start_try(WorkspaceState.read(workspace), Clock().now(), unquoted)


def _commit(state: WorkspaceState, change: AccountChange, day: date) -> None:
    if not change.account.trouble:
        end_watches(change, state.grants, state.holdout.watched, day)
    commit(state.ledger, change)


def _has_alpaca_bars(config: Config) -> bool:
    """The keys of a stand-in broker on loopback are not shown to the real data host."""
    try:
        origin = AlpacaAccess.of(config.trading, os.environ).origin
    except TROUBLE:
        return False  # Settlement reports it.
    return origin == PAPER_URL or config.fetch.addresses.alpaca != Addresses().alpaca
