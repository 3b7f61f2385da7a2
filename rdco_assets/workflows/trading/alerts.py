"""Writes `daily.json`, and sends an alert when the daily round starts a new trade."""

import json
from collections.abc import Sequence
from datetime import date

from rdco_assets.execution.account import Account
from rdco_assets.execution.mandates import full_names
from rdco_assets.holdout.ledger.storage import now
from rdco_assets.storage.files import write_whole
from rdco_assets.storage.trading_tables import TARGET_POSITIONS
from rdco_assets.workflows.alerts import announcing
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

STATE_FILE = "daily.json"


def write_state(workspace: Workspace, as_of: date | None, accounts: Sequence[Account], problems: Sequence[str]) -> None:
    summaries = {
        account.broker: {
            "settled_on": account.book.settled_on,
            "equity": round(account.book.equity, 2),
            "cash": round(account.book.cash, 2),
            "halted": account.book.halted,
            "positions": account.book.positions,
            "orders": [vars(ticket.order) | {"state": ticket.state} for ticket in account.tickets],
        }
        for account in accounts
    }
    content = {"ran_at": now(), "as_of": as_of, "accounts": summaries, "problems": problems}
    write_whole(workspace.warehouse.folder / STATE_FILE, json.dumps(content, indent=2, default=str).encode())


def announce(workspace: Workspace, accounts: Sequence[Account]) -> None:
    """Repricing an unfilled order sends no alert."""
    query = f"""
        SELECT mandate, symbol, cause FROM {TARGET_POSITIONS} WHERE broker = $1 AND wanted != held
        AND date = (SELECT max(date) FROM {TARGET_POSITIONS} WHERE broker = $1 AND date < $2)
    """
    for account in accounts:
        under_way = set(workspace.warehouse.query(query, account.broker, account.book.planned_on))
        started = [
            (ticket.order, line)
            for ticket in account.tickets
            if ticket.report and ticket.report.state != "rejected"
            for line in account.lines_behind(ticket)
            if (line.mandate, line.symbol, line.cause) not in under_way
        ]
        names, new_orders = full_names(WorkspaceState.read(workspace).grants) if started else {}, {}
        for order, line in started:
            name = names.get(line.mandate, line.mandate)
            new_orders[f"{order.client_id} {line.mandate}"] = f"{order.terms}, for {name}. {line.why}"
        warnings = {f"{account.book.planned_on} {warning}": warning for warning in account.warnings if new_orders}
        announcing.announce_once(workspace, f"orders at {account.broker}", new_orders | warnings)
