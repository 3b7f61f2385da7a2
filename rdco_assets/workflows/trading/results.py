"""Reads an account's fills, profit and drift back from the tables."""

from collections.abc import Sequence

import numpy as np

from rdco_assets.execution.account import Account
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.mandates import MandateGrant
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.settlement import Profit
from rdco_assets.monitor.paper_band import PaperBand
from rdco_assets.monitor.performance import Performance
from rdco_assets.report.book_content import BookContent
from rdco_assets.storage.trading_tables import ATTRIBUTION, BROKER_STATE, DRIFT, FILLS
from rdco_assets.workflows.state import load_accounts
from rdco_assets.workspace import Workspace

_FILLS = f"SELECT date, mandate, symbol, quantity, price, fee, kind FROM {FILLS} WHERE broker = $1"


def stored_profits(workspace: Workspace, broker: BrokerName) -> list[Profit]:
    columns = "date, mandate, pnl, realised, income, fees, value, signal_return, capital"
    return [
        Profit(*row)
        for row in workspace.warehouse.query(f"SELECT {columns} FROM {ATTRIBUTION} WHERE broker = ?", broker)
    ]


def stored_fills(workspace: Workspace, broker: BrokerName) -> list[Fill]:
    return [Fill(*row) for row in workspace.warehouse.query(_FILLS, broker)]


def recent_fills(workspace: Workspace, account: Account) -> list[Fill]:
    """The stored fills since the last session before the book's on which the account was reconciled."""
    query = f"{_FILLS} AND date > ALL (SELECT date FROM {BROKER_STATE} WHERE broker = $1 AND date < $2) ORDER BY rowid"
    return [Fill(*row) for row in workspace.warehouse.query(query, account.broker, account.book.settled_on)]


def attribution(workspace: Workspace) -> dict[BrokerName, Performance]:
    return {
        broker: Performance.of(stored_profits(workspace, broker), stored_fills(workspace, broker), account.book)
        for broker, account in load_accounts(workspace).items()
    }


def stored_bands(workspace: Workspace, grants: Sequence[MandateGrant]) -> dict[str, PaperBand]:
    """By mandate, for those that have a band and a session on paper."""
    query = (
        f"SELECT date, cumulative, expected, floor, tripped FROM {DRIFT} WHERE broker = ? AND mandate = ? AND date > ?"
    )
    bands = {}
    for grant in grants:
        fitted = grant.frozen.bands if grant.frozen else None
        where = grant.broker, grant.mandate, grant.since
        if fitted and (rows := workspace.warehouse.query(f"{query} ORDER BY date", *where)):
            days, paper, expected, floor, tripped = zip(*rows, strict=True)
            sums = np.array(paper), np.array(expected), np.array(floor)
            bands[grant.mandate] = PaperBand(grant.mandate, days, *sums, fitted.deviation, any(tripped))
    return bands


def book_page(workspace: Workspace, account: Account, grants: Sequence[MandateGrant]) -> BookContent:
    own = [grant for grant in grants if grant.broker == account.broker]
    profits = stored_profits(workspace, account.broker)
    performance = Performance.of(profits, stored_fills(workspace, account.broker), account.book)
    mandates = {grant.mandate: grant for grant in own}
    return BookContent(account, mandates, profits, performance, list(stored_bands(workspace, own).values()))
