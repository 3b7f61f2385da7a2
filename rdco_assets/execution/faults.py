"""What is wrong with an account, in the sentences that the checks, `rdco today` and the report share.

A sentence keeps its words from day to day, so that it is announced once.
"""

from collections.abc import Mapping
from datetime import date

from rdco_assets.core.words import listed, with_remedy
from rdco_assets.execution.account import Account, Ticket
from rdco_assets.execution.decisions import Halted
from rdco_assets.execution.reconciliation import Break
from rdco_assets.sizing.words import limit_title


def trouble(account: Account) -> list[str]:
    return [f"{account.broker}: {with_remedy(account.trouble, '`rdco daily` tries again.')}"] if account.trouble else []


def breaks(account: Account, first_days: Mapping[str | None, date] | None = None) -> list[str]:
    """`first_days` has the session since which each symbol, or with none the cash, is known to have differed."""
    return [
        f"{account.broker}: {_difference(mismatch)} "
        + (f"It was first seen on {day}. " if (day := (first_days or {}).get(mismatch.symbol)) else "")
        + "Orders for what it touches wait until you put the account right, or take the broker's figure with "
        f"`rdco resolve {mismatch.symbol or 'cash'}`."
        for mismatch in account.breaks
        if mismatch.kind != "account"  # That is the broker's trouble.
    ]


def passed_caps(account: Account) -> list[str]:
    return [
        f"{account.broker}: the orders of {account.book.planned_on} pass a cap ({limit_title(limit)}), and are held "
        "back. `rdco daily --dry-run` shows them, and `rdco daily` plans afresh after the next close."
        for limit in account.passed_caps
    ]


def halt(account: Account, row: Halted | None = None) -> list[str]:
    """`row` is its newest halt. To resume is offered as a choice, and never as a repair."""
    if not account.book.halted:
        return []
    cause = f" The halt is from {row.on}. {' '.join(row.reason.split()).rstrip('.')}." if row else ""
    return [
        f"{account.broker} is halted: it sells satellites and followed mandates, and buys nothing.{cause} `rdco daily` "
        "carries its sales through. To trade again, and call off any that are left, `rdco resume`."
    ]


def refusals(account: Account, names: Mapping[str, str], first_days: Mapping[str | None, date]) -> list[str]:
    """`names` are the mandates', and `first_days` has the day since which each symbol's orders have been refused."""
    return [
        f"{account.broker} refused to {order.side} {order.symbol}{_for_whom(account, ticket, names)}, first on "
        f"{first_days.get(order.symbol, order.decided_on)}: {ticket.status.rstrip('.')}. `rdco doctor` checks the "
        "account. Put that right, and `rdco daily` orders again after the next close."
        for ticket in account.tickets
        if ticket.state == "rejected" and (order := ticket.order)
    ]


def _difference(mismatch: Break) -> str:
    """The sentence of a cash break has both balances, which move with every fill."""
    gap = mismatch.found - mismatch.expected
    return f"Its cash is ${gap:+,.0f} off the book's." if mismatch.kind == "cash" else mismatch.sentence


def _for_whom(account: Account, ticket: Ticket, names: Mapping[str, str]) -> str:
    mandates = listed(names.get(line.mandate, line.mandate) for line in account.lines_behind(ticket))
    return f" for {mandates}" if mandates else ""
