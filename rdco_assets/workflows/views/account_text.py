"""An account, its fills and its orders in words. `names` are the mandates' short names, by id."""

from collections.abc import Mapping

from rdco_assets.execution.account import Account
from rdco_assets.execution.mandates import MandateGrant
from rdco_assets.execution.netting import Fill
from rdco_assets.sizing.words import dollars, share_count

NOTHING_TO_TRADE = "Nothing is deployed, incubated or adopted, so there is nothing to trade."
_BROKERS = {"simulator": "Simulator", "alpaca": "Alpaca paper"}
_FILL_KINDS = {"order": "", "cross": ", in a trade with another mandate", "delisting": ", as it was delisted"}


def account_line(account: Account) -> str:
    book = account.book
    halted = " HALTED until `rdco resume`." if book.halted else ""
    name = _BROKERS[account.broker]
    return f"{name} on {book.settled_on}: equity {dollars(book.equity)}, cash {dollars(book.cash)}.{halted}"


def grant_line(grant: MandateGrant) -> str:
    return f"On paper: {grant.name}, at {grant.broker} since {grant.since} ({grant.standing})."


def fill_line(fill: Fill, names: Mapping[str, str]) -> str:
    trade = f"{'bought' if fill.quantity > 0 else 'sold'} {share_count(abs(fill.quantity))} {fill.symbol}"
    owner = names.get(fill.mandate, fill.mandate)
    return f"On {fill.day}, {owner} {trade} at {dollars(fill.price)}{_FILL_KINDS[fill.kind]}."


def no_orders_line(account: Account) -> str:
    book = account.book
    return f"No orders for {account.next_session}." if book.planned_on == book.settled_on else "No plan has been made."
