"""The conditions behind trading's asset checks. A finding keeps its words from day to day, so it is announced once."""

from rdco_assets.sizing.words import limit_title
from rdco_assets.storage.trading_tables import DRIFT
from rdco_assets.workflows.state import Situation
from rdco_assets.workflows.trading.accounts import load_desks
from rdco_assets.workflows.trading.mandates import active_appointments
from rdco_assets.workspace import Workspace


def broker_reachable(workspace: Workspace) -> list[str]:
    """Each broker answered, and took the day's orders in time."""
    return [f"{desk.broker}: {desk.trouble}" for desk in load_desks(workspace).values() if desk.trouble]


def reconciliation(workspace: Workspace) -> list[str]:
    """The book and the broker agree on cash and on every position."""
    return [
        f"{desk.broker}: "
        + (f"Its cash is ${one.found - one.expected:+,.0f} off the book's." if one.kind == "cash" else one.sentence)
        + f" Orders for what it touches wait for `rdco resolve{f' {one.symbol}' if one.symbol else ''}`."
        for desk in load_desks(workspace).values()
        for one in desk.breaks
        if one.kind != "account"  # That is the broker's trouble.
    ]


def fresh_data(workspace: Workspace) -> list[str]:
    """Everything that is held or followed has a sound bar on the pipeline date, and every strategy has a signal."""
    return list(dict.fromkeys(line for desk in load_desks(workspace).values() for line in desk.stale))


def risk_caps(workspace: Workspace) -> list[str]:
    """No order that waits to be sent would take a name or a cluster past its cap, or spend more than the cash."""
    return [
        f"{desk.broker}: the orders pass a cap ({limit_title(limit)}), and are held back."
        for desk in load_desks(workspace).values()
        for limit in desk.passed_caps
    ]


def kill_switch(workspace: Workspace) -> list[str]:
    """No account is halted."""
    return [
        f"{desk.broker} is halted: satellites are closed and nothing is bought until `rdco resume`."
        for desk in load_desks(workspace).values()
        if desk.book.halted
    ]


def orders_accepted(workspace: Workspace) -> list[str]:
    """No broker refused one of the day's orders."""
    return [
        f"{desk.broker} refused to {one.order.side} {one.order.symbol}: {one.report.detail}."
        for desk in load_desks(workspace).values()
        for one in desk.tickets
        if one.report and one.report.state == "rejected"
    ]


def within_bands(workspace: Workspace) -> list[str]:
    """No active strategy's paper results have fallen to the floor of its drift band."""
    return [
        f"{mandate} has drifted: on {day} its paper results fell to the floor of its band, which revokes any Kelly. "
        f"Review it, or `rdco retire {mandate}`."
        for mandate, day in _first_days(workspace, "tripped")
    ]


def signals_match(workspace: Workspace) -> list[str]:
    """A backtest on today's bars gives every signal that was stored live."""
    return [
        f"{mandate}'s live signal of {day} is not the backtest's. Its bars were revised, or its code keeps state."
        for mandate, day in _first_days(workspace, "NOT signal_matches")
    ]


def _first_days(workspace: Workspace, condition: str) -> list[tuple[str, object]]:
    active = {one.mandate: one.since for one in active_appointments(Situation.of(workspace).history)}
    with workspace.warehouse.read() as tables:
        rows = tables.tuples(f"SELECT mandate, min(date) FROM {DRIFT} WHERE {condition} GROUP BY 1 ORDER BY 1")
    return [(mandate, day) for mandate, day in rows if mandate in active and day > active[mandate]]


CHECKS = (broker_reachable, reconciliation, fresh_data, kill_switch, orders_accepted, within_bands, signals_match)
