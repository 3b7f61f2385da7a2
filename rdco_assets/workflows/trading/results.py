"""Reads an account's fills, profit and drift back from the tables."""

from collections.abc import Sequence

from rdco_assets.execution.account import Account
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.mandates import MandateGrant
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.settlement import Profit
from rdco_assets.monitor.attribution import Attribution, roll_up
from rdco_assets.report.book_content import BookContent, DriftBand, MandateLine, PositionLine
from rdco_assets.storage.trading_tables import ATTRIBUTION, BROKER_STATE, DRIFT, FILLS
from rdco_assets.workflows.state import load_accounts
from rdco_assets.workspace import Workspace


def stored_profits(workspace: Workspace, broker: BrokerName) -> list[Profit]:
    columns = "date, mandate, pnl, realised, income, fees, value, signal_return"
    with workspace.warehouse.read() as tables:
        return [Profit(*row) for row in tables.tuples(f"SELECT {columns} FROM {ATTRIBUTION} WHERE broker = ?", broker)]


def recent_fills(workspace: Workspace, account: Account) -> list[Fill]:
    """The stored fills since the last session before the book's on which the account was reconciled."""
    query = f"""
        SELECT date, mandate, symbol, quantity, price, fee, kind FROM {FILLS} WHERE broker = $1
        AND date > ALL (SELECT date FROM {BROKER_STATE} WHERE broker = $1 AND date < $2) ORDER BY rowid
    """
    with workspace.warehouse.read() as tables:
        return [Fill(*row) for row in tables.tuples(query, account.broker, account.book.settled_on)]


def attribution(workspace: Workspace) -> dict[BrokerName, list[Attribution]]:
    return {broker: roll_up(stored_profits(workspace, broker)) for broker in load_accounts(workspace)}


def book_page(workspace: Workspace, account: Account, grants: Sequence[MandateGrant]) -> BookContent:
    own = [grant for grant in grants if grant.broker == account.broker]
    bands = []
    with workspace.warehouse.read() as tables:
        for grant in own:
            query = f"FROM {DRIFT} WHERE broker = ? AND mandate = ? AND date > ? ORDER BY date"
            rows = tables.frame(query, account.broker, grant.mandate, grant.since)
            if len(rows):
                days, paper, expected, floor = (rows[c].to_list() for c in ("date", "cumulative", "expected", "floor"))
                bands.append(DriftBand(grant.mandate, days, paper, expected, floor, rows["tripped"].any()))
    return BookContent(
        broker=account.broker,
        book=account.book,
        mandates={grant.mandate: MandateLine(grant.label, grant.sleeve, grant.standing, grant.since) for grant in own},
        positions=[
            PositionLine(line.mandate, line.symbol, line.held, line.wanted, line.price, line.stop, line.why)
            for line in account.lines
        ],
        limits=account.limits,
        profits=stored_profits(workspace, account.broker),
        bands=bands,
        problems=list(
            dict.fromkeys(
                filter(None, [account.trouble, *(mismatch.sentence for mismatch in account.breaks), *account.stale])
            )
        ),
    )
