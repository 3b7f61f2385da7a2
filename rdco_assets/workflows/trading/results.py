"""Reads an account's fills, profit and drift back from the tables."""

from collections.abc import Sequence

from rdco_assets.execution.account import Account
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.mandates import MandateGrant
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.settlement import Profit
from rdco_assets.monitor.attribution import Attribution, roll_up
from rdco_assets.report.book_content import BookContent, DriftBand
from rdco_assets.sizing.capital import capitals
from rdco_assets.storage.trading_tables import ATTRIBUTION, BROKER_STATE, DRIFT, FILLS
from rdco_assets.workflows.state import load_accounts
from rdco_assets.workspace import Workspace


def stored_profits(workspace: Workspace, broker: BrokerName) -> list[Profit]:
    columns = "date, mandate, pnl, realised, income, fees, value, signal_return, capital"
    return [
        Profit(*row)
        for row in workspace.warehouse.query(f"SELECT {columns} FROM {ATTRIBUTION} WHERE broker = ?", broker)
    ]


def recent_fills(workspace: Workspace, account: Account) -> list[Fill]:
    """The stored fills since the last session before the book's on which the account was reconciled."""
    query = f"""
        SELECT date, mandate, symbol, quantity, price, fee, kind FROM {FILLS} WHERE broker = $1
        AND date > ALL (SELECT date FROM {BROKER_STATE} WHERE broker = $1 AND date < $2) ORDER BY rowid
    """
    return [Fill(*row) for row in workspace.warehouse.query(query, account.broker, account.book.settled_on)]


def attribution(workspace: Workspace) -> dict[BrokerName, list[Attribution]]:
    return {
        broker: roll_up(stored_profits(workspace, broker), capitals(account.book))
        for broker, account in load_accounts(workspace).items()
    }


def book_page(workspace: Workspace, account: Account, grants: Sequence[MandateGrant]) -> BookContent:
    own, bands = {grant.mandate: grant for grant in grants if grant.broker == account.broker}, []
    query = (
        f"SELECT date, cumulative, expected, floor, tripped FROM {DRIFT} WHERE broker = ? AND mandate = ? AND date > ?"
    )
    for mandate, grant in own.items():
        if rows := workspace.warehouse.query(f"{query} ORDER BY date", grant.broker, mandate, grant.since):
            days, paper, expected, floor, tripped = map(list, zip(*rows, strict=True))
            bands.append(DriftBand(mandate, days, paper, expected, floor, any(tripped)))
    return BookContent(account, own, stored_profits(workspace, account.broker), bands)
