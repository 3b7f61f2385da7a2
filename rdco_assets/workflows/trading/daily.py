"""The daily round, in the stages that the assets run one by one. Each can be repeated, and finishes what was begun."""

import os
from collections.abc import Callable, Sequence
from datetime import date, timedelta

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import counted
from rdco_assets.data.calendar import sessions
from rdco_assets.data.vendors.settings import Addresses
from rdco_assets.data.vendors.timing import Clock, finished_session
from rdco_assets.execution.alpaca_access import AlpacaAccess
from rdco_assets.execution.settings import PAPER_URL
from rdco_assets.workflows.clock import AsOf, move_clock, pin_for
from rdco_assets.workflows.data import fetching
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading import alerts
from rdco_assets.workflows.trading.accounts import Account, commit, load_accounts
from rdco_assets.workflows.trading.brokers import TROUBLE
from rdco_assets.workflows.trading.drift import publish_drift
from rdco_assets.workflows.trading.live import DAILY_JOB, LiveMarket
from rdco_assets.workflows.trading.planning import needs_plan, plan_account
from rdco_assets.workflows.trading.sending import send_orders
from rdco_assets.workflows.trading.settling import settle_account
from rdco_assets.workflows.trading.signals import record_signals, todays_signals
from rdco_assets.workflows.trading.symbols import traded_symbols
from rdco_assets.workflows.views.today import sessions_behind
from rdco_assets.workspace import Workspace

Stage = Callable[[LiveMarket, list[Account]], list[Account]]


def signals(live: LiveMarket, accounts: list[Account]) -> list[Account]:
    record_signals(live)
    return accounts


def settlement(live: LiveMarket, accounts: list[Account]) -> list[Account]:
    return [commit(live.state.workspace, settle_account(live, account)) for account in accounts]


def plan(live: LiveMarket, accounts: list[Account]) -> list[Account]:
    workspace, planned = live.state.workspace, []
    for account in accounts:
        today = todays_signals(live, account.broker)
        planned.append(
            commit(workspace, plan_account(live, account, today)) if needs_plan(live, account, today) else account
        )
    return planned


def orders(live: LiveMarket, accounts: list[Account]) -> list[Account]:
    return [send_orders(live.state, account) for account in accounts]


def drift(live: LiveMarket, accounts: list[Account]) -> list[Account]:
    publish_drift(live, accounts)
    return accounts


STAGES = (signals, settlement, plan, orders, drift)


def run_stages(workspace: Workspace, stages: Sequence[Stage] = STAGES) -> None:
    """With no account open, it reads nothing past the wall."""
    with workspace.lock():
        if accounts := list(load_accounts(workspace).values()):
            purpose = ", ".join(stage.__name__ for stage in stages)
            live = LiveMarket.open(WorkspaceState.of(workspace).record(), accounts, DAILY_JOB, purpose)
            for stage in stages:
                accounts = stage(live, accounts)


def place_orders(workspace: Workspace) -> None:
    """The orders stage alone, which needs no prices."""
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        for account in load_accounts(workspace).values():
            send_orders(state, account)


def reason_to_skip(workspace: Workspace, day: date) -> str | None:
    """Why the schedule does not run on a day."""
    if not sessions(day, day):
        return "The exchange was closed today."
    return None if load_accounts(workspace) else "Nothing is deployed, incubated or adopted."


def lateness(workspace: Workspace) -> str | None:
    """Says so if sessions have finished that the bars do not have, unless the date is pinned."""
    state = WorkspaceState.of(workspace)
    if state.holdout.pin or not state.as_of or not (behind := sessions_behind(state.as_of)):
        return None
    return f"The bars end on {state.as_of}, {counted(behind, 'session')} ago. Run `rdco fetch`, or import newer."


def close_day(workspace: Workspace) -> None:
    """Write the state file and the snapshot, and announce what is new."""
    with workspace.lock():
        accounts = list(load_accounts(workspace).values())
        alerts.write_state(WorkspaceState.of(workspace), accounts)
        workspace.warehouse.publish_snapshot()
    alerts.announce(workspace, accounts)


def set_date(workspace: Workspace, as_of: AsOf) -> None:
    with workspace.lock():
        move_clock(WorkspaceState.of(workspace), as_of)


def replay(workspace: Workspace, as_of: AsOf) -> int:
    """Trade each session before the new pipeline date in turn, on the simulator, from the present one on.

    Returns how many there were.
    """
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        if "alpaca" in load_accounts(workspace):
            raise RefusedError("Only the simulator can trade past sessions, and this workspace has a book at Alpaca.")
        ahead = state.sessions_through(pin_for(as_of, state.holdout.pin), state.benchmark)
        days = [day for day in ahead[:-1] if day >= (state.as_of or date.max)]
        for day in days:
            set_date(workspace, day)
            run_stages(workspace, STAGES[:-1])
        return len(days)


def refresh(workspace: Workspace, progress: Callable[[str], None]) -> list[fetching.Outcome]:
    """Fetch, if the owner has turned that on, and get Alpaca's own bars for what trades there, unless pinned."""
    if WorkspaceState.of(workspace).holdout.pin:
        return []
    last_session = finished_session(Clock().now(), timedelta())
    outcomes = [] if fetching.reason_to_skip(workspace, last_session) else fetching.fetch(workspace, progress=progress)
    if "alpaca" in load_accounts(workspace) and _has_alpaca_bars(workspace):
        symbols = sorted({workspace.config.data.benchmark, *traded_symbols(workspace, "alpaca")})
        outcomes.append(fetching.fetch_symbols(workspace, "alpaca", symbols))
    return outcomes


def _has_alpaca_bars(workspace: Workspace) -> bool:
    """The keys of a stand-in broker on loopback are not shown to the real data host."""
    try:
        origin = AlpacaAccess.of(workspace.config.trading, os.environ).origin
    except TROUBLE:
        return False  # Settlement reports it.
    return origin == PAPER_URL or workspace.config.fetch.addresses.alpaca != Addresses().alpaca
