"""The conditions behind trading's asset checks. A finding keeps its words from day to day, so it is announced once."""

from collections.abc import Sequence

from rdco_assets.execution.mandates import MandateGrant, active_grants
from rdco_assets.sizing.words import limit_title
from rdco_assets.storage.trading_tables import DRIFT
from rdco_assets.workflows.state import WorkspaceState, load_accounts
from rdco_assets.workspace import Workspace


def broker_reachable(workspace: Workspace) -> list[str]:
    """Each broker answered, and took the day's orders in time."""
    return [f"{account.broker}: {account.trouble}" for account in load_accounts(workspace).values() if account.trouble]


def reconciliation(workspace: Workspace) -> list[str]:
    """The book and the broker agree on cash and on every position."""
    return [
        f"{account.broker}: "
        + (
            f"Its cash is ${mismatch.found - mismatch.expected:+,.0f} off the book's."
            if mismatch.kind == "cash"
            else mismatch.sentence
        )
        + f" Orders for what it touches wait for `rdco resolve{f' {mismatch.symbol}' if mismatch.symbol else ''}`."
        for account in load_accounts(workspace).values()
        for mismatch in account.breaks
        if mismatch.kind != "account"  # That is the broker's trouble.
    ]


def fresh_data(workspace: Workspace) -> list[str]:
    """Everything that is held or followed has a sound bar on the pipeline date, and every strategy has a signal."""
    return list(dict.fromkeys(line for account in load_accounts(workspace).values() for line in account.stale))


def risk_caps(workspace: Workspace) -> list[str]:
    """No managed order that waits to be sent would pass the cap on a name or a correlation cluster, or the cash."""
    return [
        f"{account.broker}: the orders pass a cap ({limit_title(limit)}), and are held back."
        for account in load_accounts(workspace).values()
        for limit in account.passed_caps
    ]


def kill_switch(workspace: Workspace) -> list[str]:
    """No account is halted."""
    return [
        f"{account.broker} is halted: it sells satellites and followed mandates, and buys nothing until `rdco resume`."
        for account in load_accounts(workspace).values()
        if account.book.halted
    ]


def orders_accepted(workspace: Workspace) -> list[str]:
    """No broker refused one of the day's orders."""
    return [
        f"{account.broker} refused to {ticket.order.side} {ticket.order.symbol}: {ticket.report.detail}."
        for account in load_accounts(workspace).values()
        for ticket in account.tickets
        if ticket.report and ticket.report.state == "rejected"
    ]


def within_bands(state: WorkspaceState) -> list[str]:
    """No active strategy's paper results have fallen to the floor of its drift band."""
    return [
        f"{mandate} has drifted: on {day} its paper results fell to the floor of its band, which revokes any Kelly. "
        f"Review it, or `rdco retire {mandate}`."
        for mandate, day in _first_days(state.workspace, state.grants, "tripped")
    ]


def signals_match(state: WorkspaceState) -> list[str]:
    """A backtest on today's bars gives every signal that was stored live."""
    return [
        f"{mandate}'s live signal of {day} is not the backtest's. Its bars were revised, or its code keeps state."
        for mandate, day in _first_days(state.workspace, state.grants, "NOT signal_matches")
    ]


def problems(state: WorkspaceState) -> list[str]:
    """What all the checks that do not stop a run find."""
    checks = (broker_reachable, reconciliation, fresh_data, kill_switch, orders_accepted)
    return [fault for check in checks for fault in check(state.workspace)] + within_bands(state) + signals_match(state)


def _first_days(workspace: Workspace, grants: Sequence[MandateGrant], condition: str) -> list[tuple[str, object]]:
    active = {grant.mandate: grant.since for grant in active_grants(grants)}
    rows = workspace.warehouse.query(f"SELECT mandate, min(date) FROM {DRIFT} WHERE {condition} GROUP BY 1 ORDER BY 1")
    return [(mandate, day) for mandate, day in rows if mandate in active and day > active[mandate]]
