"""Sends the orders that are recorded and not known to have been sent. Sending one twice places it once."""

from collections.abc import Callable, Mapping

from rdco_assets.execution.account import Account, AccountChange, Ticket
from rdco_assets.execution.broker import BrokerError
from rdco_assets.execution.funding import lacks_funds
from rdco_assets.execution.mandates import MandateGrant, is_allowed
from rdco_assets.execution.orders import OrderReport
from rdco_assets.workflows.trading.accounts import TROUBLE, connected
from rdco_assets.workspace import Config


def send_orders(
    config: Config, account: Account, allowed: Mapping[str, MandateGrant], must_stop: Callable[[], bool]
) -> AccountChange:
    """Every order is checked against the ledger here, so that it makes no difference how this step was launched.

    Once `must_stop`, the rest stay recorded.
    """
    tickets = list(account.tickets)
    unsent = {place: ticket.order for place, ticket in enumerate(tickets) if ticket.report is None}
    try:
        with connected(config, account) as broker:
            if broker.account_id() != account.account_id:
                raise BrokerError("The keys open another paper account than the book's. Run `rdco daily`.")
            broker.require_session_after(tickets[0].order.decided_on)
            for place, order in unsent.items():
                if must_stop():
                    break
                refused = {ticket.order.symbol for ticket in tickets if ticket.state == "rejected"}
                if not is_allowed(order, account.book, allowed):
                    report = OrderReport(
                        order.client_id, "rejected", detail="the ledger has no decision that allows it"
                    )
                elif lacks_funds(order, account.book, refused):
                    report = OrderReport(
                        order.client_id, "done", detail="withheld, as the sale to pay for it was refused"
                    )
                else:
                    report = broker.send(order)
                tickets[place] = Ticket(order=order, report=report)
            account = account.but(simulated=broker.state)
    except TROUBLE as error:
        account = account.but(trouble=str(error))
    return AccountChange(account.but(tickets=tuple(tickets)))
