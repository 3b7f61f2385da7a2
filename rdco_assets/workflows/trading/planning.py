"""Plans an account's next orders. They are recorded with the book here, and sent in a step of their own."""

from collections.abc import Callable
from typing import TypeVar

from rdco_assets.data.series import RESEARCH_ONLY_SOURCE
from rdco_assets.execution.orders import Order, OrderReport
from rdco_assets.execution.planner import Plan, plan_day
from rdco_assets.holdout.ledger.decisions import Halted
from rdco_assets.sizing import changes
from rdco_assets.sizing.book import Leg
from rdco_assets.sizing.signal import starts_period
from rdco_assets.sizing.sleeves import is_called_off
from rdco_assets.sizing.targets import Target
from rdco_assets.workflows.trading.accounts import Account, AccountChange, TargetLine, Ticket, finite
from rdco_assets.workflows.trading.brokers import TROUBLE, connected, synced
from rdco_assets.workflows.trading.drift import assess
from rdco_assets.workflows.trading.live import DAILY_JOB, LiveMarket
from rdco_assets.workflows.trading.mandates import authorized
from rdco_assets.workflows.trading.signals import Signals
from rdco_assets.workflows.trading.watches import end_watches

Part = TypeVar("Part", bound=Leg | TargetLine)

_WAITS = "No order until the next close: a purchase under today's earlier plan may be using the room under the caps."


def needs_plan(live: LiveMarket, account: Account, signals: Signals) -> bool:
    """A day is planned once, and again only if the owner, the broker or late data has changed something."""
    if account.trouble or account.reconciled_on != live.day:
        return False
    return (
        account.book.planned_on != live.day
        or account.outdated
        or _anchors_unheeded(account, signals)
        or bool(account.stale)
    )


def draft(live: LiveMarket, account: Account, signals: Signals) -> AccountChange:
    """The plan as it would be recorded, if there were no working orders. It asks the broker nothing."""
    config, book = live.state.workspace.config, account.book
    for found in assess(live, account):
        book = changes.set_kelly(book, found.grant.mandate, found.kelly)
    own = {m.id: signals.today[m.id] for m in book.mandates if m.id in signals.today and not m.retired}
    symbols = {holding.symbol for holding in book.holdings}.union(*(signal.weights for signal in own.values()))
    unfit, cash_in_doubt = (
        _unfit_data(live, account, symbols),
        any(mismatch.kind == "cash" for mismatch in account.breaks),
    )
    gauges = live.gauges(account, symbols)
    delisted = {symbol for symbol in symbols if live.is_delisted(symbol, live.day)}
    frozen = {symbol: why for symbol, why in unfit.items() if symbol not in delisted} | _disputed(live, account)
    view = gauges.view(-1, frozen, signals.barred, delisted, cash_in_doubt)

    # An order that is cancelled keeps its client id, so a later plan for the same day needs ids of its own.
    revision = account.revision + (book.planned_on == live.day)
    numbered = book.but(id=f"{book.id}r{revision}") if revision else book
    plan = plan_day(numbered, view, own, config.sizing, config.engine)
    stale = [f"{symbol} is not traded: {why}." for symbol, why in sorted(unfit.items()) if symbol not in delisted]
    stale += [f"{m.id} has no signal: {signals.silent[m.id]}." for m in book.mandates if m.id in signals.silent]
    planned = account.but(
        book=plan.book.but(id=book.id),
        scales={
            s: account.scales.get(s, live.served.scales.get(s, 1.0)) for s in {h.symbol for h in plan.book.holdings}
        },
        outdated=False,
        revision=revision,
        tickets=tuple(Ticket(order=order) for order in plan.orders),
        lines=tuple(map(_line, plan.targets)),
        limits=plan.limits,
        warnings=tuple(warning.sentence for warning in plan.wash_warnings),
        stale=tuple(stale),
    )
    return AccountChange(planned, events=[_kill_switch(live, account, plan)] if plan.killed else [])


def plan_account(live: LiveMarket, account: Account, signals: Signals) -> AccountChange:
    """Working orders that the new plan repeats stay as they are. The others are cancelled first."""
    change = draft(live, account, signals)
    try:
        if account.tickets:
            with connected(live.state.workspace, account) as broker:
                replace_orders(account, change, broker.cancel)
                change.account = synced(change.account, broker)
    except TROUBLE as error:
        return AccountChange(account.but(trouble=str(error), outdated=True))
    end_watches(live, change)
    return change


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


def _anchors_unheeded(account: Account, signals: Signals) -> bool:
    """Whether a thesis has broken, been put right or been confirmed since the plan was made."""
    for mandate in account.book.mandates:
        if mandate.sleeve == "conviction-core" and (signal := signals.today.get(mandate.id)):
            own = [
                holding
                for holding in account.book.holdings
                if holding.mandate == mandate.id and (holding.lots or holding.goal)
            ]
            confirmed = signal.confirmed_on and starts_period("daily", mandate.confirmed_on, signal.confirmed_on)
            broken = signal.exit and any(holding.cause != "anchors" for holding in own)
            if (confirmed and not account.book.halted) or broken or any(is_called_off(h, mandate, signal) for h in own):
                return True
    return False


def _unfit_data(live: LiveMarket, account: Account, symbols: set[str]) -> dict[str, str]:
    unfit = {}
    for symbol in symbols:
        if live.last_bar(symbol) != live.day:
            unfit[symbol] = "its bars are not up to date"
        elif account.broker == "alpaca" and live.served.sources[symbol] == RESEARCH_ONLY_SOURCE:
            unfit[symbol] = (
                f"its newest bar is from {RESEARCH_ONLY_SOURCE}, which never prices an Alpaca order. "
                "Unless the date is pinned, `rdco daily` fetches Alpaca's own"
            )
        elif fault := live.price_fault(symbol, live.day):
            unfit[symbol] = f"in its recent bars, {fault}. Correct them with --revise, or list it in `data.trusted`"
    return unfit


def _disputed(live: LiveMarket, account: Account) -> dict[str, str]:
    allowed = authorized(live.state, account.broker)
    strays = {holding.symbol for holding in account.book.holdings if holding.mandate not in allowed}
    return (
        dict.fromkeys(account.foreign, "the account has shares or orders in it that are not rdco's")
        | dict.fromkeys(strays, "the ledger has no decision that allows it")
        | {mismatch.symbol: "the book and the broker disagree on it" for mismatch in account.breaks if mismatch.symbol}
    )


def _line(target: Target) -> TargetLine:
    return TargetLine(
        mandate=target.mandate,
        symbol=target.symbol,
        price=finite(target.price),
        held=target.held,
        wanted=target.wanted,
        stop=target.stop,
        cause=target.cause,
        bound=target.bound,
        why=target.why,
    )


def _kill_switch(live: LiveMarket, account: Account, plan: Plan) -> Halted:
    fall = 1 - plan.usage.day.equity / plan.book.peak if plan.book.peak > 0 else 1.0
    reason = f"The kill switch fired: equity is {fall:.1%} under its peak."
    return Halted(broker=account.broker, on=live.day, principal=DAILY_JOB, reason=reason)
