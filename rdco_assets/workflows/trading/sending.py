"""Sends the orders that are recorded and not known to have been sent. Sending one twice places it once."""

from datetime import date

from rdco_assets.data.calendar import sessions_after
from rdco_assets.data.vendors.timing import NEW_YORK
from rdco_assets.execution.alpaca import AlpacaBroker
from rdco_assets.execution.broker import BrokerError
from rdco_assets.execution.orders import Order, OrderReport
from rdco_assets.sizing.book import SHARE_TOLERANCE, Book
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading.accounts import Account, AccountChange, commit
from rdco_assets.workflows.trading.brokers import TROUBLE, connected, synced
from rdco_assets.workflows.trading.mandates import authorized, buyers


def send_orders(state: WorkspaceState, account: Account) -> Account:
    """The ledger is asked about every order here, so that it makes no difference how this step was launched."""
    unsent = [place for place, ticket in enumerate(account.tickets) if ticket.report is None]
    if (
        not unsent
        or account.outdated
        or account.trouble
        or account.passed_caps
        or account.book.planned_on != state.as_of
    ):
        return account
    may_sell, may_buy, tickets = authorized(state, account.broker), buyers(state, account.broker), list(account.tickets)
    try:
        with connected(state.workspace, account) as broker:
            if isinstance(broker, AlpacaBroker):
                _check_account(broker, account, tickets[0].order.decided_on)
            for place in unsent:
                order = tickets[place].order
                refusal = OrderReport(order.client_id, "rejected", detail="the ledger has no decision that allows it")
                report = broker.send(order) if _is_allowed(order, account.book, may_sell, may_buy) else refusal
                tickets[place] = tickets[place].but(report=report)
            account = synced(account, broker)
    except TROUBLE as error:
        account = account.but(trouble=str(error))
    return commit(state.workspace, AccountChange(account.but(tickets=tuple(tickets))))


def _check_account(broker: AlpacaBroker, account: Account, decided_on: date) -> None:
    """An order is priced for the one session that follows its close."""
    if broker.identity().account_id != account.account_id:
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
