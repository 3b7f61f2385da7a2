"""Plans an account's next orders on live prices. They are recorded with the book, and sent in a step of their own."""

from collections.abc import Collection

from rdco_assets.core.events import Event
from rdco_assets.execution.account import Account, AccountChange
from rdco_assets.execution.decisions import Halted
from rdco_assets.execution.replanning import disputed, plan_account, replace_orders
from rdco_assets.sizing import changes
from rdco_assets.sizing.signal import Signals
from rdco_assets.workflows.trading.accounts import TROUBLE, connected
from rdco_assets.workflows.trading.drift import PaperResults, earned_kelly
from rdco_assets.workflows.trading.live import DAILY_JOB, LiveMarket
from rdco_assets.workspace import Config


def draft(
    paper: PaperResults, live: LiveMarket, account: Account, signals: Signals, allowed: Collection[str]
) -> AccountChange:
    """The plan as it would be recorded, if there were no working orders. It asks the broker nothing."""
    book = account.book
    for assessment in earned_kelly(paper, live, account):
        book = changes.set_kelly(book, assessment.grant.mandate, assessment.kelly)
    own = {m.id: signals.by_mandate[m.id] for m in book.mandates if m.id in signals.by_mandate and not m.retired}
    symbols = {holding.symbol for holding in book.holdings}.union(
        *(weights for signal in own.values() for weights in (signal.weights, signal.missed or ()))
    )
    delisted = {symbol for symbol in symbols if live.is_delisted(symbol, live.day)}
    unfit = {symbol: why for symbol in sorted(symbols - delisted) if (why := live.unfit(symbol, account.broker))}
    cash_in_doubt = any(mismatch.kind == "cash" for mismatch in account.breaks)
    frozen = unfit | disputed(account, allowed)
    view = live.gauges(account, symbols).view(-1, frozen, signals.barred, delisted, cash_in_doubt, account.buying_power)
    planned, halt = plan_account(account.but(book=book), view, own, live.config.sizing, live.config.engine)
    stale = [f"{symbol} is not traded: {why}." for symbol, why in unfit.items()]
    stale += [f"{m.id} has no signal: {signals.silent[m.id]}." for m in book.mandates if m.id in signals.silent]
    known = {**live.served.scales, **account.scales}
    scales = {holding.symbol: known.get(holding.symbol, 1.0) for holding in planned.book.holdings}
    events: list[Event] = [Halted(broker=account.broker, on=live.day, principal=DAILY_JOB, reason=halt)] if halt else []
    return AccountChange(planned.but(scales=scales, stale=tuple(stale)), events=events)


def put_in_place(config: Config, account: Account, drafted: AccountChange) -> AccountChange:
    """Working orders that the new plan repeats stay as they are. The others are cancelled first."""
    try:
        if account.tickets:
            with connected(config, account) as broker:
                replace_orders(account, drafted, broker.cancel)
                drafted.account = drafted.account.but(simulated=broker.state)
    except TROUBLE as error:
        return AccountChange(account.but(trouble=str(error), outdated=True))
    return drafted
