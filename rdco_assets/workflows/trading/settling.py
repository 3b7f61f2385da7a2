"""Brings an account up to the pipeline date: splits, each session's fills and profit, and then reconciliation."""

import math
from datetime import date
from fractions import Fraction

from rdco_assets.core.errors import RefusedError
from rdco_assets.execution.alpaca import AlpacaBroker
from rdco_assets.execution.broker import BrokerError
from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.reconciliation import Break, reconcile
from rdco_assets.execution.settlement import settle
from rdco_assets.execution.simulator import Simulator
from rdco_assets.sizing import changes
from rdco_assets.workflows.trading.accounts import Account, AccountChange, Balance, Ticket
from rdco_assets.workflows.trading.brokers import TROUBLE, OpenBroker, connected, synced
from rdco_assets.workflows.trading.live import LiveMarket
from rdco_assets.workflows.trading.watches import end_watches

# A smaller change in a symbol's price scale is two vendors' rounding.
SCALE_NOISE = 0.001
# A smaller one is a dividend that the vendor has put in the price. The simulator reinvests it, and Alpaca pays none.
SMALLEST_SPLIT = 1.2

OTHER_ACCOUNT = (
    "The keys open another paper account than the book's, or it was reset. Export the right keys, or run "
    "`rdco resolve` to take this account's cash and shares into the book."
)


def settle_account(live: LiveMarket, account: Account, *, may_cancel: bool = True) -> AccountChange:
    """Nothing is stored. If the broker fails, the account comes back as it was, with its `trouble`."""
    if live.day < account.book.settled_on:
        return AccountChange(
            account.but(trouble=f"The book has reached {account.book.settled_on}, past the pipeline date.")
        )
    try:
        with connected(live.state.workspace, account) as broker:
            if isinstance(broker, AlpacaBroker) and broker.identity().account_id != account.account_id:
                # It has never heard of the book's orders, and to settle on its word would lose their fills.
                found = Break("account", None, account.book.cash, broker.account().cash, OTHER_ACCOUNT)
                return AccountChange(account.but(trouble=OTHER_ACCOUNT, breaks=(found,)))
            change = AccountChange(_rescaled(live, account, broker))
            _settle_sessions(live, change, broker, may_cancel)
            reconcile_account(live.day, change, broker)
            change.account = synced(change.account, broker).but(trouble=None)
    except (*TROUBLE, RefusedError) as error:
        return AccountChange(account.but(trouble=str(error)))
    end_watches(live, change)
    return change


def reconcile_account(day: date, change: AccountChange, broker: OpenBroker) -> None:
    """Fills of the working orders are allowed for, as the book takes them only at the next settlement."""
    account = change.account
    tickets = tuple(
        ticket.but(report=broker.report(ticket.order.client_id) or ticket.report) for ticket in account.tickets
    )
    shares, cash, at_broker = account.book.positions, account.book.cash, broker.account()
    for order, report in ((ticket.order, ticket.report) for ticket in tickets):
        if report and report.filled_quantity:
            bought = report.filled_quantity * (1 if order.side == "buy" else -1)
            shares[order.symbol] = shares.get(order.symbol, 0.0) + bought
            cash -= bought * (report.filled_price or 0.0) + report.fee
    unsplit = {symbol: held / account.splits.get(symbol, 1.0) for symbol, held in shares.items()}
    found = reconcile(unsplit, cash, at_broker, account.splits)
    breaks, foreign = found.breaks, set(found.foreign)
    if isinstance(broker, AlpacaBroker):
        own = {ticket.order.client_id for ticket in (*tickets, *change.ended)}
        foreign |= {order.symbol for order in broker.open_orders() if order.client_id not in own}
    change.account = account.but(
        tickets=tickets,
        reconciled_on=day,
        breaks=breaks,
        splits={symbol: ratio for symbol, ratio in account.splits.items() if symbol in found.broken_symbols},
        foreign=tuple(sorted(foreign)),
        outdated=account.outdated or _touched(breaks, foreign) != _touched(account.breaks, set(account.foreign)),
    )
    change.balances = [Balance(None, at_broker.cash, cash, found.cash_is_broken)] + [
        Balance(symbol, at_broker.positions.get(symbol, 0.0), shares.get(symbol), symbol in found.broken_symbols)
        for symbol in sorted({*shares, *at_broker.positions})
    ]


def _touched(breaks: tuple[Break, ...], foreign: set[str]) -> set[tuple[str, str | None]]:
    return {*((mismatch.kind, mismatch.symbol) for mismatch in breaks), *(("foreign", symbol) for symbol in foreign)}


def _rescaled(live: LiveMarket, account: Account, broker: OpenBroker) -> Account:
    """The account in the dollars of the newest quotes. A paper account applies no split, which shows as a break."""
    book, splits, held = account.book, dict(account.splits), {holding.symbol for holding in account.book.holdings}
    scales = {symbol: scale for symbol, scale in account.scales.items() if symbol in held}
    for symbol in held & set(live.served.scales):
        quoted = live.served.scales[symbol]
        ratio = account.scales.get(symbol, quoted) / quoted
        scales[symbol] = quoted
        if abs(math.log(ratio)) < SCALE_NOISE:
            scales[symbol] = account.scales.get(symbol, quoted)
        elif isinstance(broker, Simulator):
            ratio = _tidy(ratio)
            book, scales[symbol] = changes.split(book, symbol, ratio), account.scales[symbol] / ratio
            broker.split(symbol, ratio)
        elif abs(math.log(ratio)) > math.log(SMALLEST_SPLIT):
            ratio = _tidy(ratio)
            # The working order is still for the old number of shares.
            book = changes.split(book, symbol, ratio).but(legs=book.legs)
            splits[symbol] = splits.get(symbol, 1.0) * ratio
    return account.but(book=book, scales=scales, splits=splits)


def _tidy(ratio: float) -> float:
    """A ratio of rounded prices, as the simple fraction that it stands for, if there is one."""
    simple = float(
        Fraction(ratio).limit_denominator(10) if ratio > 1 else 1 / Fraction(1 / ratio).limit_denominator(10)
    )
    return simple if abs(math.log(simple / ratio)) < SCALE_NOISE else ratio


def _settle_sessions(live: LiveMarket, change: AccountChange, broker: OpenBroker, may_cancel: bool) -> None:
    account, engine = change.account, live.state.workspace.config.engine
    if account.book.settled_on == live.day:
        return
    gauges, book, tickets = live.gauges(account, ()), account.book, account.tickets
    held = {holding.symbol for holding in book.holdings}
    for bar, day in enumerate(gauges.days):
        if day <= book.settled_on:
            continue
        # A false price must not become the mark: it would set the peak, or fire the kill switch.
        doubted = {symbol: fault for symbol in held if (fault := live.price_fault(symbol, day))}
        view = gauges.view(bar, doubted, delisted={symbol for symbol in held if live.is_delisted(symbol, day)})
        if isinstance(broker, Simulator):
            broker.run_session(view)
        ended = [ticket.but(report=_last_word(ticket, broker, may_cancel)) for ticket in tickets]
        reports = {ticket.order.symbol: ticket.report for ticket in ended if ticket.report}
        settled = settle(book, reports, view, engine, simulated=isinstance(broker, Simulator))
        book, tickets = settled.book, ()
        change.ended += ended
        change.fills += settled.fills
        change.profits += settled.profits
    seen = {symbol: account.seen.get(symbol, account.book.settled_on) for symbol in book.positions}
    seen |= {symbol: last for symbol in seen if (last := live.last_bar(symbol)) and last > account.book.settled_on}
    change.account = account.but(book=book, tickets=(), revision=0, seen=seen)


def _last_word(ticket: Ticket, broker: OpenBroker, may_cancel: bool) -> OrderReport:
    """The broker is asked even about an order that is not known to have been sent."""
    client_id = ticket.order.client_id
    if ticket.report and ticket.report.state != "open":
        return ticket.report
    report = broker.report(client_id)
    if report and report.state == "open" and may_cancel:
        report = broker.cancel(client_id)
    if report and report.state == "open":
        raise BrokerError(f"The order for {ticket.order.symbol} is still open after its session. Run `rdco daily`.")
    return report or OrderReport(client_id, "done", detail="it never reached the broker")
