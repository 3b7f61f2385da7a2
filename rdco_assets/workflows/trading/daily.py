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
from rdco_assets.workflows.state import Situation
from rdco_assets.workflows.trading import alerts
from rdco_assets.workflows.trading.accounts import Desk, commit, load_desks
from rdco_assets.workflows.trading.brokers import TROUBLE
from rdco_assets.workflows.trading.drift import publish_drift
from rdco_assets.workflows.trading.live import DAILY_JOB, Live
from rdco_assets.workflows.trading.planning import needs_plan, plan_desk
from rdco_assets.workflows.trading.sending import send_orders
from rdco_assets.workflows.trading.settling import settle_desk
from rdco_assets.workflows.trading.signals import record_signals, todays_signals
from rdco_assets.workflows.trading.symbols import traded_symbols
from rdco_assets.workflows.views.today import sessions_behind
from rdco_assets.workspace import Workspace

Stage = Callable[[Live, list[Desk]], list[Desk]]


def signals(live: Live, desks: list[Desk]) -> list[Desk]:
    record_signals(live)
    return desks


def settlement(live: Live, desks: list[Desk]) -> list[Desk]:
    return [commit(live.situation.workspace, settle_desk(live, desk)) for desk in desks]


def plan(live: Live, desks: list[Desk]) -> list[Desk]:
    workspace, planned = live.situation.workspace, []
    for desk in desks:
        today = todays_signals(live, desk.broker)
        planned.append(commit(workspace, plan_desk(live, desk, today)) if needs_plan(live, desk, today) else desk)
    return planned


def orders(live: Live, desks: list[Desk]) -> list[Desk]:
    return [send_orders(live.situation, desk) for desk in desks]


def drift(live: Live, desks: list[Desk]) -> list[Desk]:
    publish_drift(live, desks)
    return desks


STAGES = (signals, settlement, plan, orders, drift)


def run_stages(workspace: Workspace, stages: Sequence[Stage] = STAGES) -> None:
    """With no account open, it reads nothing past the wall."""
    with workspace.lock():
        if desks := list(load_desks(workspace).values()):
            purpose = ", ".join(stage.__name__ for stage in stages)
            live = Live.open(Situation.of(workspace).record(), desks, DAILY_JOB, purpose)
            for stage in stages:
                desks = stage(live, desks)


def place_orders(workspace: Workspace) -> None:
    """The orders stage alone, which needs no prices."""
    with workspace.lock():
        situation = Situation.of(workspace)
        for desk in load_desks(workspace).values():
            send_orders(situation, desk)


def reason_to_skip(workspace: Workspace, day: date) -> str | None:
    """Why the schedule does not run on a day."""
    if not sessions(day, day):
        return "The exchange was closed today."
    return None if load_desks(workspace) else "Nothing is deployed, incubated or adopted."


def lateness(workspace: Workspace) -> str | None:
    """Says so if sessions have finished that the bars do not have, unless the date is pinned."""
    situation = Situation.of(workspace)
    if situation.holdout.pin or not situation.as_of or not (behind := sessions_behind(situation.as_of)):
        return None
    return f"The bars end on {situation.as_of}, {counted(behind, 'session')} ago. Run `rdco fetch`, or import newer."


def close_day(workspace: Workspace) -> None:
    """Write the state file and the snapshot, and announce what is new."""
    with workspace.lock():
        desks = list(load_desks(workspace).values())
        alerts.write_state(Situation.of(workspace), desks)
        workspace.warehouse.publish_snapshot()
    alerts.announce(workspace, desks)


def set_date(workspace: Workspace, as_of: AsOf) -> None:
    with workspace.lock():
        move_clock(Situation.of(workspace), as_of)


def replay(workspace: Workspace, as_of: AsOf) -> int:
    """Trade each session before the new pipeline date in turn, on the simulator, from the present one on.

    Returns how many there were.
    """
    with workspace.lock():
        situation = Situation.of(workspace)
        if "alpaca" in load_desks(workspace):
            raise RefusedError("Only the simulator can trade past sessions, and this workspace has a book at Alpaca.")
        ahead = situation.sessions_through(pin_for(as_of, situation.holdout.pin), situation.benchmark)
        days = [day for day in ahead[:-1] if day >= (situation.as_of or date.max)]
        for day in days:
            set_date(workspace, day)
            run_stages(workspace, STAGES[:-1])
        return len(days)


def refresh(workspace: Workspace, progress: Callable[[str], None]) -> list[fetching.Outcome]:
    """Fetch, if the owner has turned that on, and get Alpaca's own bars for what trades there, unless pinned."""
    if Situation.of(workspace).holdout.pin:
        return []
    last_session = finished_session(Clock().now(), timedelta())
    outcomes = [] if fetching.reason_to_skip(workspace, last_session) else fetching.fetch(workspace, progress=progress)
    if "alpaca" in load_desks(workspace) and _has_alpaca_bars(workspace):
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
