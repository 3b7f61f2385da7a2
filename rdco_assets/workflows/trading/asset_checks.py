"""The conditions behind trading's asset checks. A finding keeps its words from day to day, so it is announced once."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial

from rdco_assets.execution import faults
from rdco_assets.execution.account import Account
from rdco_assets.execution.decisions import Halted
from rdco_assets.execution.mandates import MandateGrant, active_grants, full_names, with_name
from rdco_assets.storage.table import Table
from rdco_assets.storage.trading_tables import BROKER_STATE, DRIFT, ORDERS
from rdco_assets.workflows.state import WorkspaceState, load_accounts
from rdco_assets.workspace import Workspace


def broker_reachable(workspace: Workspace) -> list[str]:
    """Each broker answered, and took the day's orders in time."""
    return _in_each_account(workspace, faults.trouble)


def reconciliation(workspace: Workspace) -> list[str]:
    """The book and the broker agree on cash and on every position."""
    return _in_each_account(workspace, partial(break_findings, workspace))


def fresh_data(workspace: Workspace) -> list[str]:
    """Everything that is held or followed has a sound bar on the pipeline date, and every strategy has a signal."""
    lines = dict.fromkeys(line for account in load_accounts(workspace).values() for line in account.stale)
    grants = WorkspaceState.read(workspace).grants if lines else []
    return [with_name(line, grants) for line in lines]


def risk_caps(workspace: Workspace) -> list[str]:
    """No managed order that waits to be sent would pass the cap on a name or a correlation cluster, or the cash."""
    return _in_each_account(workspace, faults.passed_caps)


def kill_switch(workspace: Workspace) -> list[str]:
    """No account is halted."""
    halted = [account for account in load_accounts(workspace).values() if account.book.halted]
    return [fault for own in halted for fault in halt_findings(WorkspaceState.read(workspace).history.of(Halted), own)]


def orders_accepted(workspace: Workspace) -> list[str]:
    """No broker refused one of the day's orders."""
    refused = [own for own in load_accounts(workspace).values() if any(t.state == "rejected" for t in own.tickets)]
    return [fault for own in refused for fault in refusal_findings(WorkspaceState.read(workspace), own)]


def within_bands(state: WorkspaceState) -> list[str]:
    """No active strategy's paper results have fallen to the floor of its drift band."""
    return [
        f"{grant.name} has drifted: on {day} its paper results fell to the floor of the band that its backtest set, "
        f"which revokes any Kelly sizing. Review it in `rdco today`; to end it, `rdco retire {grant.mandate}`."
        for grant, day in _first_days(state, "tripped")
    ]


def signals_match(state: WorkspaceState) -> list[str]:
    """A backtest on today's bars gives every signal that was stored live."""
    return [
        f"{grant.name}: its live signal of {day} is not the backtest's. Its bars were revised, or its code keeps "
        f"state. Undo a wrong revision with `rdco import FILE --revise`, or end it with `rdco retire {grant.mandate}`."
        for grant, day in _first_days(state, "NOT signal_matches")
    ]


def problems(state: WorkspaceState) -> list[str]:
    """What all the checks that do not stop a run find."""
    checks = (broker_reachable, reconciliation, fresh_data, kill_switch, orders_accepted)
    return [fault for check in checks for fault in check(state.workspace)] + within_bands(state) + signals_match(state)


def halt_findings(halts: Sequence[Halted], account: Account) -> list[str]:
    return faults.halt(account, {row.broker: row for row in halts}.get(account.broker))


def break_findings(workspace: Workspace, account: Account) -> list[str]:
    return faults.breaks(account, _streaks(workspace, account, BROKER_STATE, "is_break")) if account.breaks else []


def refusal_findings(state: WorkspaceState, account: Account) -> list[str]:
    first_days = _streaks(state.workspace, account, ORDERS, "state = 'rejected'")
    return faults.refusals(account, full_names(state.grants), first_days)


def _streaks(workspace: Workspace, account: Account, table: Table, condition: str) -> dict[str | None, date]:
    """By symbol, the first date since which it has met the condition on every date that has rows of the account."""
    query = f"""
        WITH own AS (SELECT *, dense_rank() OVER (ORDER BY date DESC) AS age FROM {table} WHERE broker = ?)
        SELECT symbol, min(date) FROM (
            SELECT * FROM own WHERE {condition} QUALIFY age = dense_rank() OVER (PARTITION BY symbol ORDER BY date DESC)
        ) GROUP BY symbol
    """
    return dict(workspace.warehouse.query(query, account.broker))


def _in_each_account(workspace: Workspace, find: Callable[[Account], list[str]]) -> list[str]:
    return [fault for account in load_accounts(workspace).values() for fault in find(account)]


def _first_days(state: WorkspaceState, condition: str) -> list[tuple[MandateGrant, date]]:
    active = {grant.mandate: grant for grant in active_grants(state.grants)}
    query = f"SELECT mandate, min(date) FROM {DRIFT} WHERE {condition} GROUP BY 1 ORDER BY 1"
    rows = state.workspace.warehouse.query(query)
    return [(active[mandate], day) for mandate, day in rows if mandate in active and day > active[mandate].since]
