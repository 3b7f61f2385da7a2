"""An account's fills and orders, as text. `names` are the mandates' short names, by id."""

from collections.abc import Mapping, Sequence

from rdco_assets.cli.terminal import say
from rdco_assets.execution.account import Account
from rdco_assets.execution.netting import Fill
from rdco_assets.sizing.words import dollars, share_count

_BROKERS = {"simulator": "Simulator", "alpaca": "Alpaca paper"}
_FILL_KINDS = {"order": "", "cross": ", in a trade with another mandate", "delisting": ", as it was delisted"}


def account_line(account: Account) -> str:
    book = account.book
    halted = " HALTED until `rdco resume`." if book.halted else ""
    name = _BROKERS[account.broker]
    return f"{name} on {book.settled_on}: equity {dollars(book.equity)}, cash {dollars(book.cash)}.{halted}"


def show_fills(fills: Sequence[Fill], names: Mapping[str, str]) -> None:
    for fill in fills:
        trade = f"{'bought' if fill.quantity > 0 else 'sold'} {share_count(abs(fill.quantity))} {fill.symbol}"
        owner = names.get(fill.mandate, fill.mandate)
        say(f"On {fill.day}, {owner} {trade} at {dollars(fill.price)}{_FILL_KINDS[fill.kind]}.")


def show_tickets(account: Account, names: Mapping[str, str], *, is_draft: bool) -> None:
    book, session = account.book, account.next_session
    if not account.tickets:
        say(f"No orders for {session}." if book.planned_on == book.settled_on else "No plan has been made.")
        return
    say(f"Orders for {session}{', as `rdco daily` would leave them' * is_draft}:")
    last_reason = None
    for ticket in account.tickets:
        say(ticket.order.terms + ("" if is_draft and not ticket.report else f" ({ticket.status})"), indent=2)
        for line in account.lines_behind(ticket):
            change = f"{share_count(line.held)} to {share_count(line.wanted)} shares"
            reason, last_reason = ", likewise." if line.why == last_reason else f". {line.why}", line.why
            say(f"{names.get(line.mandate, line.mandate)}, {change}{reason}", indent=4)
    for warning in account.warnings:
        say(f"Warning: {warning}")
