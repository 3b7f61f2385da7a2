"""An account's fills and orders, as text. `names` are the mandates' short names, by id."""

from collections.abc import Mapping, Sequence

from rdco_assets.cli.terminal import say
from rdco_assets.execution.account import Account
from rdco_assets.execution.netting import Fill
from rdco_assets.sizing.words import share_count
from rdco_assets.workflows.views.account_text import fill_line, no_orders_line


def show_fills(fills: Sequence[Fill], names: Mapping[str, str]) -> None:
    for fill in fills:
        say(fill_line(fill, names))


def show_tickets(account: Account, names: Mapping[str, str], *, is_draft: bool) -> None:
    if not account.tickets:
        say(no_orders_line(account))
        return
    say(f"Orders for {account.next_session}{', as `rdco daily` would leave them' * is_draft}:")
    last_reason = None
    for ticket in account.tickets:
        say(ticket.order.terms + ("" if is_draft and not ticket.report else f" ({ticket.status})"), indent=2)
        for line in account.lines_behind(ticket):
            change = f"{share_count(line.held)} to {share_count(line.wanted)} shares"
            reason, last_reason = ", likewise." if line.why == last_reason else f". {line.why}", line.why
            say(f"{names.get(line.mandate, line.mandate)}, {change}{reason}", indent=4)
    for warning in account.warnings:
        say(f"Warning: {warning}")
