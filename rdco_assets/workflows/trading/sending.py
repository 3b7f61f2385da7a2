"""Sends the orders that are recorded and not known to have been sent. Sending one twice places it once."""

from datetime import date

from rdco_assets.data.calendar import sessions_after
from rdco_assets.data.vendors.timing import NEW_YORK
from rdco_assets.execution.alpaca import AlpacaBroker
from rdco_assets.execution.broker import BrokerError
from rdco_assets.execution.orders import Order, OrderReport
from rdco_assets.sizing.book import SHARE_TOLERANCE, Book
from rdco_assets.workflows.state import Situation
from rdco_assets.workflows.trading.accounts import Change, Desk, commit
from rdco_assets.workflows.trading.brokers import TROUBLE, connected, synced
from rdco_assets.workflows.trading.mandates import authorized, buyers


def send_orders(situation: Situation, desk: Desk) -> Desk:
    """The ledger is asked about every order here, so that it makes no difference how this step was launched."""
    unsent = [place for place, ticket in enumerate(desk.tickets) if ticket.report is None]
    if not unsent or desk.outdated or desk.trouble or desk.passed_caps or desk.book.planned_on != situation.as_of:
        return desk
    may_sell, may_buy, tickets = authorized(situation, desk.broker), buyers(situation, desk.broker), list(desk.tickets)
    try:
        with connected(situation.workspace, desk) as broker:
            if isinstance(broker, AlpacaBroker):
                _check_account(broker, desk, tickets[0].order.decided_on)
            for place in unsent:
                order = tickets[place].order
                refusal = OrderReport(order.client_id, "rejected", detail="the ledger has no decision that allows it")
                report = broker.send(order) if _is_allowed(order, desk.book, may_sell, may_buy) else refusal
                tickets[place] = tickets[place].but(report=report)
            desk = synced(desk, broker)
    except TROUBLE as error:
        desk = desk.but(trouble=str(error))
    return commit(situation.workspace, Change(desk.but(tickets=tuple(tickets))))


def _check_account(broker: AlpacaBroker, desk: Desk, decided_on: date) -> None:
    """An order is priced for the one session that follows its close."""
    if broker.identity().account_id != desk.account_id:
        raise BrokerError("The keys open another paper account than the book's. Run `rdco daily`.")
    coming, [meant] = broker.clock().next_close.astimezone(NEW_YORK).date(), sessions_after(decided_on, 1)
    if coming != meant:
        cure = "Bring the bars up to date and unpin the date" if coming > meant else "Wait for the close"
        raise BrokerError(
            f"No order was sent: they are priced for the session of {meant}, and Alpaca's next is {coming}. {cure}, "
            "then run `rdco daily`."
        )


def _is_allowed(order: Order, book: Book, may_sell: set[str], may_buy: set[str]) -> bool:
    legs = [leg for leg in book.legs if leg.symbol == order.symbol]
    net = sum(leg.quantity for leg in legs) * (1 if order.side == "buy" else -1)
    allowed = all(leg.mandate in (may_buy if leg.quantity > 0 else may_sell) for leg in legs)
    return allowed and order.quantity <= net + SHARE_TOLERANCE
