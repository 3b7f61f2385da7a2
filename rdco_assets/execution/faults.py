"""What is wrong with an account, in the sentences that the checks, `rdco today` and the report share.

A sentence keeps its words from day to day, so that it is announced once.
"""

from rdco_assets.execution.account import Account
from rdco_assets.sizing.words import limit_title


def trouble(account: Account) -> list[str]:
    return [f"{account.broker}: {account.trouble}"] if account.trouble else []


def breaks(account: Account) -> list[str]:
    return [
        f"{account.broker}: "
        + (
            f"Its cash is ${mismatch.found - mismatch.expected:+,.0f} off the book's."
            if mismatch.kind == "cash"
            else mismatch.sentence
        )
        + f" Orders for what it touches wait for `rdco resolve{f' {mismatch.symbol}' if mismatch.symbol else ''}`."
        for mismatch in account.breaks
        if mismatch.kind != "account"  # That is the broker's trouble.
    ]


def passed_caps(account: Account) -> list[str]:
    return [
        f"{account.broker}: the orders pass a cap ({limit_title(limit)}), and are held back."
        for limit in account.passed_caps
    ]


def halt(account: Account) -> list[str]:
    effect = "it sells satellites and followed mandates, and buys nothing until `rdco resume`"
    return [f"{account.broker} is halted: {effect}."] if account.book.halted else []


def refusals(account: Account) -> list[str]:
    return [
        f"{account.broker} refused to {ticket.order.side} {ticket.order.symbol}: {ticket.report.detail}."
        for ticket in account.tickets
        if ticket.report and ticket.report.state == "rejected"
    ]
