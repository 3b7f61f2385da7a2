"""What trading has come to, from its tables alone."""

from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.settlement import Profit
from rdco_assets.monitor.attribution import Attribution, roll_up
from rdco_assets.report.book_content import BookContent, DriftBand, MandateLine, PositionLine
from rdco_assets.storage.trading_tables import ATTRIBUTION, BROKER_STATE, DRIFT, FILLS
from rdco_assets.workflows.state import Situation
from rdco_assets.workflows.trading.accounts import Desk, load_desks
from rdco_assets.workflows.trading.mandates import appointments
from rdco_assets.workspace import Workspace


def stored_profits(workspace: Workspace, broker: BrokerName) -> list[Profit]:
    columns = "date, mandate, pnl, realised, income, fees, value, signal_return"
    with workspace.warehouse.read() as tables:
        return [Profit(*row) for row in tables.tuples(f"SELECT {columns} FROM {ATTRIBUTION} WHERE broker = ?", broker)]


def recent_fills(workspace: Workspace, desk: Desk) -> list[Fill]:
    """The stored fills since the last session before the book's on which the account was reconciled."""
    query = f"""
        SELECT date, mandate, symbol, quantity, price, fee, kind FROM {FILLS} WHERE broker = $1
        AND date > ALL (SELECT date FROM {BROKER_STATE} WHERE broker = $1 AND date < $2) ORDER BY rowid
    """
    with workspace.warehouse.read() as tables:
        return [Fill(*row) for row in tables.tuples(query, desk.broker, desk.book.settled_on)]


def attribution(workspace: Workspace) -> dict[BrokerName, list[Attribution]]:
    return {broker: roll_up(stored_profits(workspace, broker)) for broker in load_desks(workspace)}


def book_pages(situation: Situation) -> list[BookContent]:
    return [_page(situation, desk) for desk in load_desks(situation.workspace).values()]


def _page(situation: Situation, desk: Desk) -> BookContent:
    workspace, book = situation.workspace, desk.book
    own = [one for one in appointments(situation.history) if one.broker == desk.broker]
    bands = []
    with workspace.warehouse.read() as tables:
        for one in own:
            query = f"FROM {DRIFT} WHERE broker = ? AND mandate = ? AND date > ? ORDER BY date"
            rows = tables.frame(query, desk.broker, one.mandate, one.since)
            if len(rows):
                days, paper, expected, floor = (rows[c].to_list() for c in ("date", "cumulative", "expected", "floor"))
                bands.append(DriftBand(one.mandate, days, paper, expected, floor, rows["tripped"].any()))
    return BookContent(
        broker=desk.broker,
        book=book,
        mandates={one.mandate: MandateLine(one.label, one.sleeve, one.standing, one.since) for one in own},
        positions=[
            PositionLine(line.mandate, line.symbol, line.held, line.wanted, line.price, line.stop, line.why)
            for line in desk.lines
        ],
        limits=desk.limits,
        profits=stored_profits(workspace, desk.broker),
        bands=bands,
        problems=list(dict.fromkeys(filter(None, [desk.trouble, *(one.sentence for one in desk.breaks), *desk.stale]))),
    )
