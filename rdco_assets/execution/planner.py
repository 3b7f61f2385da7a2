"""Plans one day's orders. Trading, the dry run and the as-traded backtest all call `plan_day`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from rdco_assets.core.errors import RefusedError
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import BASIS_POINT
from rdco_assets.execution import wash_warnings
from rdco_assets.execution.funding import aimed_at
from rdco_assets.execution.netting import net_orders
from rdco_assets.execution.orders import Order
from rdco_assets.execution.purchases import plan_purchases, refusal
from rdco_assets.execution.wash_warnings import LossSale
from rdco_assets.sizing import kill_switch
from rdco_assets.sizing.book import Book, Bound, Holding, Leg, Mandate, shares
from rdco_assets.sizing.capital import equal_part
from rdco_assets.sizing.clusters import CorrelationCluster
from rdco_assets.sizing.following import follow
from rdco_assets.sizing.limits import Limit, Usage
from rdco_assets.sizing.overlay import allowed_exposure, with_reading
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.signal import Signal, starts_period
from rdco_assets.sizing.sleeves import Day, manage
from rdco_assets.sizing.stops import first_stop
from rdco_assets.sizing.targets import Target
from rdco_assets.sizing.view import View

RISK_EXITS = frozenset({"stop", "halt", "overlay", "anchors", "retirement", "overdraft"})


@dataclass(frozen=True, eq=False)
class Plan:
    book: Book
    """The next state, to be stored before any order is sent. Its `legs` divide the orders among the mandates."""

    orders: tuple[Order, ...]
    targets: tuple[Target, ...]

    killed: bool
    """The kill switch fired at this close."""

    usage: Usage = field(repr=False)

    scales: Mapping[str, Mapping[Bound, float]] = field(default_factory=dict)
    """For each followed mandate, every limit that binds it, with the scale that the limit allows."""

    @cached_property
    def limits(self) -> tuple[Limit, ...]:
        """The limits in use before the orders fill."""
        return self.usage.limits(self.book)

    @property
    def clusters(self) -> list[CorrelationCluster]:
        """The symbols that are held or wanted, the benchmark aside, in their clusters."""
        return self.usage.clusters

    @cached_property
    def wash_warnings(self) -> tuple[wash_warnings.WashWarning, ...]:
        """One for each purchase that would wash a recent loss. Shares bought since and already sold are not matched."""
        warnings = []
        for order in self.orders:
            sales = [LossSale(s.sold_on, s.quantity, s.loss) for s in self.book.losses if s.symbol == order.symbol]
            if order.side == "buy" and sales:
                lots = [lot for holding in self.book.holdings if holding.symbol == order.symbol for lot in holding.lots]
                earlier = [wash_warnings.Purchase(lot.bought_on, lot.quantity) for lot in lots]
                planned = wash_warnings.Purchase(order.decided_on + timedelta(days=1), order.quantity)
                warnings.append(wash_warnings.wash_warning(order.symbol, planned, sales, earlier))
        return tuple(warning for warning in warnings if warning)


def plan_day(
    book: Book, view: View, signals: Mapping[str, Signal], settings: SizingSettings, engine: EngineSettings
) -> Plan:
    """Turn the mandates' signals at one close into the next session's orders, under the sizes, stops and caps.

    It costs no trial or query. It sends nothing, and changes none of its arguments. docs/sizing.md gives the rules.

    Parameters
    ----------
    book : Book
        The account: its cash, mandates and holdings. The orders of any earlier day must have been settled.
    view : View
        The market at the close of `view.day`, from `Gauges.view`.
    signals : mapping of str to Signal
        Each mandate's weights, by its id. A mandate with none keeps what it holds, under its stops or limits.
    settings : SizingSettings
        The `[sizing]` section.
    engine : EngineSettings
        Only `limit_offset_bps` and `cost_bps` are read. A followed mandate keeps the offset that it was judged with.

    Returns
    -------
    Plan
        - `orders`: at most one DAY LIMIT order for each symbol, netted over the mandates, sales first.
        - `targets`: for each mandate's holding, the shares `held` and `wanted`, its `stop`, and `why`.
        - `book`: the next state, to be stored before any order is sent.
        - `killed`: whether the kill switch fired at this close.
        - `scales`: for each followed mandate, the limits that bind it and the scale that each allows.
        - `limits`, `clusters` and `wash_warnings`: the caps in use, the correlation clusters, and the purchases that
          would wash a loss.

    Raises
    ------
    RefusedError
        If `view.day` is before the book's `settled_on`, or the book has unsettled orders from another day.
    StrategyError
        If weights that it acts on are negative, or sum to more than 1.

    Examples
    --------
    On a `tape` in which A closes at 100, 100, 110, 99, a strategy wants all of $100,000 in A. The windows are short,
    to fit the tape:

    >>> from rdco_assets.engine.settings import EngineSettings
    >>> from rdco_assets.sizing.book import Book, Mandate
    >>> from rdco_assets.sizing.settings import SizingSettings
    >>> from rdco_assets.sizing.signal import Signal
    >>> from rdco_assets.sizing.view import Gauges
    >>> settings = SizingSettings(atr_bars=2, volatility_bars=5)
    >>> view = Gauges(tape, settings).view(-1)
    >>> book = Book.open("paper", view.day, 100_000, [Mandate(id="trend", sleeve="satellite", origin="deployed")])
    >>> plan = plan_day(book, view, {"trend": Signal({"A": 1.0})}, settings, EngineSettings())
    >>> [order.terms for order in plan.orders]
    ['Buy 23.8095 A, limit $99.00']
    >>> plan.targets[0].why
    'Buy: the signal enters. The risk allowed to the stop sets its size.'
    """
    if view.day < book.settled_on or (book.legs and book.planned_on != view.day):
        raise RefusedError(
            f"The book is not settled up to {view.day}, so that day cannot be planned. Run `rdco daily`."
        )
    equity = book.cash + sum([h.quantity * view.price(h.symbol, h.mark) for h in book.holdings if h.lots])
    killed = kill_switch.fires(book, equity, settings)
    equity, starts_week = max(equity, 0.0), starts_period("weekly", book.planned_on, view.day)
    day = Day(view, settings, equity, equal_part(book.mandates, equity), book.halted or killed, starts_week)

    mandates, holdings, scales = _aimed(book, signals, day)
    sales = {
        position: shares(holding.goal - holding.quantity)
        for position, holding in enumerate(holdings)
        if holding.goal is not None and holding.goal < holding.quantity and not view.obstacle(holding.symbol)
    }
    usage = Usage(holdings, day)
    purchases = plan_purchases(book, usage, mandates, sales, engine)

    kept, targets, offsets = [], [], {}
    for position, holding in enumerate(holdings):
        mandate, traded, shown = mandates[holding.mandate], sales.get(position, 0.0), holding
        if position in purchases:
            traded, shown, holding = purchases[position]
        elif holding.goal is not None and not traded and not view.obstacle(holding.symbol):
            shown = holding.but(bound=refusal(holding, day) or holding.bound)
            holding = holding if shown.bound == "break" else aimed_at(shown, 0.0)
        if traded:
            leg = Leg(mandate=mandate.id, symbol=holding.symbol, quantity=traded, price=day.price(holding))
            offset, is_urgent = (
                (mandate.following or engine).limit_offset_bps,
                traded < 0 and holding.cause in RISK_EXITS,
            )
            offsets[leg] = (max(offset, settings.exit_offset_bps) if is_urgent else offset) * BASIS_POINT
        if holding.lots or holding.weight or holding.adopted or holding.stopped_on:
            kept.append(holding)
            targets.append(_target(shown, mandate, traded, day))

    planned = book.but(
        halted=day.halted,
        planned_on=view.day,
        mandates=tuple(mandates.values()),
        holdings=tuple(kept),
        legs=tuple(offsets),
    )
    return Plan(planned, net_orders(book.id, view.day, offsets, scales), tuple(targets), killed, usage, scales)


def _aimed(
    book: Book, signals: Mapping[str, Signal], day: Day
) -> tuple[dict[str, Mandate], list[Holding], dict[str, Mapping[Bound, float]]]:
    """The mandates and holdings with today's goals, each by its own method, and what scales the followed ones."""
    again = book.planned_on == day.view.day
    read = [with_reading(mandate, signals.get(mandate.id), day.settings.calm_days, again) for mandate in book.mandates]
    followed, mandates, holdings = follow(read, book.holdings, signals, day), {}, []
    for mandate in read:
        if mandate.id in followed:
            mandates[mandate.id], own, _ = followed[mandate.id]
        else:
            own, exposure = (
                [held for held in book.holdings if held.mandate == mandate.id],
                allowed_exposure(mandate, read),
            )
            mandates[mandate.id], own = manage(mandate, own, signals.get(mandate.id), exposure, day)
        holdings += sorted(own, key=lambda holding: holding.symbol)
    return mandates, holdings, {key: own.limits for key, own in followed.items()}


def _target(holding: Holding, mandate: Mandate, traded: float, day: Day) -> Target:
    price, held, stop = day.price(holding), holding.quantity, holding.stop
    has_stops = mandate.sleeve == "satellite" and not mandate.following
    if stop is None and traded > 0 and has_stops and day.view.quote(holding.symbol).measured:
        stop = first_stop(price, day.view.quote(holding.symbol).atr, day.settings)
    obstacle = day.view.obstacle(holding.symbol)
    bound = "frozen" if obstacle else holding.bound
    wanted = shares(held + traded) if traded else held
    level = stop.price if stop else None
    return Target(
        mandate.id,
        holding.symbol,
        mandate.sleeve,
        price,
        held,
        wanted,
        level,
        holding.cause,
        bound,
        obstacle,
        mandate.following,
    )
