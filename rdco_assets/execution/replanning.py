"""When an account is planned, what keeps a symbol out of the plan, and how a new plan replaces working orders."""

import math
from collections.abc import Callable, Collection, Mapping
from datetime import date
from typing import TypeVar

from rdco_assets.engine.settings import EngineSettings
from rdco_assets.execution.account import Account, AccountChange, TargetLine, Ticket
from rdco_assets.execution.orders import Order, OrderReport
from rdco_assets.execution.planner import plan_day
from rdco_assets.sizing import kill_switch
from rdco_assets.sizing.book import Leg
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.signal import Signal, Signals, starts_period
from rdco_assets.sizing.sleeves import is_called_off
from rdco_assets.sizing.targets import Target
from rdco_assets.sizing.view import View

Part = TypeVar("Part", bound=Leg | TargetLine)

_WAITS = "No order until the next close: a purchase under today's earlier plan may be using the room under the caps."


def needs_plan(account: Account, signals: Signals, day: date) -> bool:
    """A day is planned once, and again only if the owner, the broker or late data has changed something."""
    if account.trouble or account.reconciled_on != day:
        return False
    return account.book.planned_on != day or account.outdated or bool(account.stale) or _anchor_moved(account, signals)


def disputed(account: Account, allowed: Collection[str]) -> dict[str, str]:
    """The symbols that must not be traded whatever their prices, and why. `allowed` are the authorized mandates."""
    strays = {holding.symbol for holding in account.book.holdings if holding.mandate not in allowed}
    return (
        dict.fromkeys(account.foreign, "the account has shares or orders in it that are not rdco's")
        | dict.fromkeys(strays, "the ledger has no decision that allows it")
        | {mismatch.symbol: "the book and the broker disagree on it" for mismatch in account.breaks if mismatch.symbol}
    )


def plan_account(
    account: Account, view: View, signals: Mapping[str, Signal], sizing: SizingSettings, engine: EngineSettings
) -> tuple[Account, str | None]:
    """The account with the day's plan in it, and if the kill switch fired at this close, why."""
    book = account.book
    # An order that is cancelled keeps its client id, so a later plan for the same day needs ids of its own.
    revision = account.revision + (book.planned_on == view.day)
    plan = plan_day(book.but(id=f"{book.id}r{revision}") if revision else book, view, signals, sizing, engine)
    planned = account.but(
        book=plan.book.but(id=book.id),
        outdated=False,
        revision=revision,
        tickets=tuple(Ticket(order=order) for order in plan.orders),
        lines=tuple(map(_line, plan.targets)),
        limits=plan.limits,
        warnings=tuple(warning.sentence for warning in plan.wash_warnings),
    )
    return planned, kill_switch.reason(plan.usage.day.equity, plan.book.peak) if plan.killed else None


def _line(target: Target) -> TargetLine:
    values = {name: getattr(target, name) for name in TargetLine.model_fields}
    return TargetLine.model_validate(values | {"price": target.price if math.isfinite(target.price) else None})


def replace_orders(old: Account, change: AccountChange, cancel: Callable[[str], OrderReport | None]) -> None:
    """A symbol whose order has begun to fill, or is not cancelled yet, keeps its old plan."""
    new = change.account
    tickets, begun, uncancelled = {ticket.order.symbol: ticket for ticket in new.tickets}, set(), []
    for ticket in old.tickets:
        symbol, wanted = ticket.order.symbol, tickets.get(ticket.order.symbol)
        is_spent = ticket.report and ticket.report.state != "open" and not ticket.report.filled_quantity
        if wanted and _terms(wanted.order) == _terms(ticket.order) and not is_spent:
            tickets[symbol] = ticket
            continue
        unsent = ticket.report or OrderReport(ticket.order.client_id, "done", detail="withdrawn before it was sent")
        report = cancel(ticket.order.client_id) or unsent
        if report.state == "open" or report.filled_quantity:
            tickets[symbol] = ticket.but(report=report)
            begun.add(symbol)
            if report.state == "open":
                uncancelled.append(f"{symbol} waits: its last order is still being cancelled. Run `rdco daily` again.")
        else:
            change.ended.append(ticket.but(report=report))
    kept = {(holding.mandate, holding.symbol): holding for holding in old.book.holdings if holding.symbol in begun}
    holdings = {(holding.mandate, holding.symbol): holding for holding in new.book.holdings} | kept
    change.account = new.but(
        book=new.book.but(holdings=tuple(holdings.values()), legs=_mixed(new.book.legs, old.book.legs, begun)),
        scales=old.scales | new.scales,
        tickets=tuple(tickets.values()),
        lines=_mixed(new.lines, old.lines, begun),
        stale=(*new.stale, *uncancelled),
    )
    if any(tickets[symbol].order.side == "buy" for symbol in begun):
        change.account = _without_new_purchases(change.account, old)


def _without_new_purchases(account: Account, old: Account) -> Account:
    """They were fitted to the caps beside purchases that could not be changed after all. Their goals stand."""
    earlier = {ticket.order.client_id for ticket in old.tickets}
    waiting = {t.order.symbol for t in account.tickets if t.order.side == "buy" and t.order.client_id not in earlier}
    return account.but(
        book=account.book.but(legs=tuple(leg for leg in account.book.legs if leg.symbol not in waiting)),
        tickets=tuple(ticket for ticket in account.tickets if ticket.order.symbol not in waiting),
        lines=tuple(
            line.but(wanted=line.held, why=_WAITS) if line.symbol in waiting else line for line in account.lines
        ),
    )


def _mixed(new: tuple[Part, ...], old: tuple[Part, ...], begun: set[str]) -> tuple[Part, ...]:
    return (*(part for part in new if part.symbol not in begun), *(part for part in old if part.symbol in begun))


def _terms(order: Order) -> tuple[str, float, float]:
    return order.side, order.quantity, order.limit


def _anchor_moved(account: Account, signals: Signals) -> bool:
    """Whether a thesis has broken, been put right or been confirmed since the plan was made."""
    for mandate in account.book.mandates:
        if mandate.sleeve == "conviction-core" and (signal := signals.by_mandate.get(mandate.id)):
            own = [held for held in account.book.holdings if held.mandate == mandate.id and (held.lots or held.goal)]
            confirmed = signal.confirmed_on and starts_period("daily", mandate.confirmed_on, signal.confirmed_on)
            broken = signal.exit and any(holding.cause != "anchors" for holding in own)
            if (confirmed and not account.book.halted) or broken or any(is_called_off(h, mandate, signal) for h in own):
                return True
    return False
