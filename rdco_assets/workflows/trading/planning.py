"""Plans an account's next orders. They are recorded with the book here, and sent in a step of their own."""

from typing import TypeVar

from rdco_assets.data.quality import price_faults
from rdco_assets.data.series import RESEARCH_ONLY_SOURCE
from rdco_assets.execution.orders import Order, OrderReport
from rdco_assets.execution.planner import Plan, plan_day
from rdco_assets.holdout.decisions import Halted
from rdco_assets.sizing import changes
from rdco_assets.sizing.book import Holding, Leg
from rdco_assets.sizing.targets import Target
from rdco_assets.workflows.trading.appointments import authorized
from rdco_assets.workflows.trading.brokers import TROUBLE, OpenBroker, connected, synced
from rdco_assets.workflows.trading.desk import Change, Desk, Line, Ticket, finite
from rdco_assets.workflows.trading.drifting import assess
from rdco_assets.workflows.trading.live import DAILY_JOB, Live
from rdco_assets.workflows.trading.signals import Signals

# The bars in which a false jump would upset a stop or a size.
RECENT_BARS = 30

Part = TypeVar("Part", bound=Holding | Leg | Line)


def needs_plan(live: Live, desk: Desk, signals: Signals) -> bool:
    """A day is planned once, and again only if the owner, the broker or late data has changed something."""
    if desk.trouble or desk.reconciled_on != live.day:
        return False
    return desk.book.planned_on != live.day or desk.outdated or _exits_unheeded(desk, signals) or bool(desk.stale)


def draft(live: Live, desk: Desk, signals: Signals) -> Change:
    """The plan as it would be recorded, if there were no working orders. It asks the broker nothing."""
    config, book = live.situation.workspace.config, desk.book
    for found in assess(live, desk):
        book = changes.set_kelly(book, found.appointment.mandate, found.kelly)
    own = {m.id: signals.today[m.id] for m in book.mandates if m.id in signals.today and not m.retired}
    symbols = {holding.symbol for holding in book.holdings}.union(*(signal.weights for signal in own.values()))
    unfit, cash_in_doubt = _unfit_data(live, desk, symbols), any(one.kind == "cash" for one in desk.breaks)
    gauges = live.gauges(desk, symbols)
    delisted = {symbol for symbol in symbols if live.is_delisted(symbol, live.day)}
    frozen = {symbol: why for symbol, why in unfit.items() if symbol not in delisted} | _disputed(live, desk, symbols)
    view = gauges.view(-1, frozen, signals.barred, delisted, cash_in_doubt)

    # An order that is cancelled keeps its client id, so a later plan for the same day needs ids of its own.
    revision = desk.revision + (book.planned_on == live.day)
    numbered = book.but(id=f"{book.id}r{revision}") if revision else book
    plan = plan_day(numbered, view, own, config.sizing, config.engine)
    stale = [f"{symbol} is not traded: {why}." for symbol, why in sorted(unfit.items()) if symbol not in delisted]
    stale += [f"{m.id} has no signal: {signals.silent[m.id]}." for m in book.mandates if m.id in signals.silent]
    planned = desk.but(
        book=plan.book.but(id=book.id),
        scales={s: desk.scales.get(s, live.served.scales.get(s, 1.0)) for s in {h.symbol for h in plan.book.holdings}},
        outdated=False,
        revision=revision,
        tickets=tuple(Ticket(order=order) for order in plan.orders),
        lines=tuple(map(_line, plan.targets)),
        limits=plan.limits,
        warnings=tuple(warning.sentence for warning in plan.wash_warnings),
        stale=tuple(stale),
    )
    return Change(planned, events=[_kill_switch(live, desk, plan)] if plan.killed else [])


def plan_desk(live: Live, desk: Desk, signals: Signals) -> Change:
    """Working orders that the new plan repeats stay as they are. The others are cancelled first."""
    change = draft(live, desk, signals)
    if not desk.tickets:
        return change
    try:
        with connected(live.situation.workspace, desk) as broker:
            _replace_orders(desk, change, broker)
            change.desk = synced(change.desk, broker)
    except TROUBLE as error:
        return Change(desk.but(trouble=str(error), outdated=True))
    return change


def _replace_orders(old: Desk, change: Change, broker: OpenBroker) -> None:
    """A symbol whose order has begun to fill keeps its old plan until that is settled."""
    new = change.desk
    tickets, begun = {ticket.order.symbol: ticket for ticket in new.tickets}, set()
    for ticket in old.tickets:
        symbol, wanted = ticket.order.symbol, tickets.get(ticket.order.symbol)
        is_spent = ticket.report and ticket.report.state != "open" and not ticket.report.filled_quantity
        if wanted and _terms(wanted.order) == _terms(ticket.order) and not is_spent:
            tickets[symbol] = ticket
            continue
        unsent = ticket.report or OrderReport(ticket.order.client_id, "done", detail="withdrawn before it was sent")
        report = broker.cancel(ticket.order.client_id) or unsent
        if report.state == "open" or report.filled_quantity:
            tickets[symbol] = ticket.but(report=report)
            begun.add(symbol)
        else:
            change.ended.append(ticket.but(report=report))
    book = new.book.but(
        holdings=_mixed(new.book.holdings, old.book.holdings, begun), legs=_mixed(new.book.legs, old.book.legs, begun)
    )
    change.desk = new.but(book=book, tickets=tuple(tickets.values()), lines=_mixed(new.lines, old.lines, begun))


def _mixed(new: tuple[Part, ...], old: tuple[Part, ...], begun: set[str]) -> tuple[Part, ...]:
    return (*(one for one in new if one.symbol not in begun), *(one for one in old if one.symbol in begun))


def _terms(order: Order) -> tuple[str, float, float]:
    return order.side, order.quantity, order.limit


def _exits_unheeded(desk: Desk, signals: Signals) -> bool:
    """Whether anchors have broken since the plan was made."""
    ended = {mandate for mandate, signal in signals.today.items() if signal.exit}
    return any(one.mandate in ended and one.lots and one.goal != 0 for one in desk.book.holdings)


def _unfit_data(live: Live, desk: Desk, symbols: set[str]) -> dict[str, str]:
    unfit, trusted = {}, live.situation.workspace.config.data.trusted
    for symbol in symbols:
        if live.last_bar(symbol) != live.day:
            unfit[symbol] = "its bars are not up to date"
        elif desk.broker == "alpaca" and live.served.sources[symbol] == RESEARCH_ONLY_SOURCE:
            unfit[symbol] = f"its newest bar is from {RESEARCH_ONLY_SOURCE}, which never prices an Alpaca order"
        elif symbol not in trusted and (faults := price_faults(live.feed.bars[symbol][-RECENT_BARS:])):
            unfit[symbol] = f"in its recent bars, {faults[0]}"
    return unfit


def _disputed(live: Live, desk: Desk, symbols: set[str]) -> dict[str, str]:
    if any(one.kind == "account" for one in desk.breaks):
        return dict.fromkeys(symbols, "the paper account has changed")
    allowed = authorized(live.situation, desk.broker)
    strays = {one.symbol for one in desk.book.holdings if one.mandate not in allowed}
    return (
        dict.fromkeys(desk.foreign, "the account has shares or orders in it that are not rdco's")
        | dict.fromkeys(strays, "the ledger has no decision that allows it")
        | {one.symbol: "the book and the broker disagree on it" for one in desk.breaks if one.symbol}
    )


def _line(target: Target) -> Line:
    return Line(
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


def _kill_switch(live: Live, desk: Desk, plan: Plan) -> Halted:
    fall = 1 - plan.usage.day.equity / plan.book.peak if plan.book.peak > 0 else 1.0
    reason = f"The kill switch fired: equity is {fall:.1%} under its peak."
    return Halted(broker=desk.broker, on=live.day, principal=DAILY_JOB, reason=reason)
