"""What the daily round tells the outside: the state file, and an alert when it starts a new trade."""

import json
from collections.abc import Sequence

from rdco_assets.holdout.ledger.storage import now
from rdco_assets.storage.files import write_whole
from rdco_assets.storage.trading_tables import TARGET_POSITIONS
from rdco_assets.workflows.alerts import announcing
from rdco_assets.workflows.state import Situation
from rdco_assets.workflows.trading import asset_checks
from rdco_assets.workflows.trading.accounts import Desk
from rdco_assets.workspace import Workspace

STATE_FILE = "daily.json"


def write_state(situation: Situation, desks: Sequence[Desk]) -> None:
    workspace = situation.workspace
    accounts = {
        desk.broker: {
            "settled_on": desk.book.settled_on,
            "equity": round(desk.book.equity, 2),
            "cash": round(desk.book.cash, 2),
            "halted": desk.book.halted,
            "positions": desk.book.positions,
            "orders": [vars(ticket.order) | {"state": ticket.state} for ticket in desk.tickets],
        }
        for desk in desks
    }
    problems = [finding for check in asset_checks.CHECKS for finding in check(workspace)] if desks else []
    state = {"ran_at": now(), "as_of": situation.as_of, "accounts": accounts, "problems": problems}
    write_whole(workspace.warehouse.folder / STATE_FILE, json.dumps(state, indent=2, default=str).encode())


def announce(workspace: Workspace, desks: Sequence[Desk]) -> None:
    """An order that only reprices the last one is no news."""
    query = f"""
        SELECT mandate, symbol, cause FROM {TARGET_POSITIONS} WHERE broker = $1 AND wanted != held
        AND date = (SELECT max(date) FROM {TARGET_POSITIONS} WHERE broker = $1 AND date < $2)
    """
    for desk in desks:
        with workspace.warehouse.read() as tables:
            under_way = set(tables.tuples(query, desk.broker, desk.book.planned_on))
        news = {
            f"{ticket.order.client_id} {line.mandate}": f"{ticket.order.terms}, for {line.mandate}. {line.why}"
            for ticket in desk.tickets
            if ticket.report and ticket.report.state != "rejected"
            for line in desk.lines
            if line.symbol == ticket.order.symbol and line.wanted != line.held
            if (line.mandate, line.symbol, line.cause) not in under_way
        }
        warnings = {f"{desk.book.planned_on} {warning}": warning for warning in desk.warnings if news}
        announcing.announce_once(workspace, f"orders at {desk.broker}", news | warnings)
