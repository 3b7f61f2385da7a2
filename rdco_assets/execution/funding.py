"""How a followed mandate's purchases count on the same session's sales, so that a rotation takes one day.

The engine sells first, and cuts the purchases in proportion to the cash that there then is. The simulator does the same
as it fills them. A real broker takes all the orders the evening before, and lends until the sales fill; so there the
purchases are cut when they are planned, and a sale that does not fill leaves the mandate overdrawn.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import BASIS_POINT
from rdco_assets.execution.netting import Fill, allocate, by_symbol
from rdco_assets.execution.orders import MIN_BUY_DOLLARS, Order, OrderReport, is_placeable
from rdco_assets.execution.settlement import delisting_sale
from rdco_assets.sizing.book import SHARE_TOLERANCE, Book, Holding, Mandate, shares
from rdco_assets.sizing.following import rules_of
from rdco_assets.sizing.sleeves import Day
from rdco_assets.sizing.view import View


def working_cash(mandate: Mandate, holdings: Iterable[Holding]) -> float:
    """What a followed mandate may still invest: its capital as the limits scale it, less what it holds."""
    held = sum([holding.value for holding in holdings if holding.mandate == mandate.id])
    return rules_of(mandate).scale * mandate.promised - held


def fit_to_funds(
    holdings: Sequence[Holding],
    mandates: Mapping[str, Mandate],
    trades: Mapping[int, float],
    room: float,
    day: Day,
    engine: EngineSettings,
) -> dict[int, tuple[float, Holding]]:
    """The shares to buy, and the holding with its goal, by position in `holdings`.

    `trades` are the followed mandates' wanted shares, negative for a sale. `room` is the dollars of purchases that the
    account can place. What that cuts stays wanted.
    """
    bought = {position: (quantity, holdings[position]) for position, quantity in trades.items() if quantity > 0}
    if day.view.buying_power is not None:
        dollars = {}
        for position, quantity in trades.items():
            offset = rules_of(mandates[holdings[position].mandate]).limit_offset_bps * BASIS_POINT
            side = 1 if quantity > 0 else -1
            price = day.price(holdings[position]) * (1 + side * offset) * (1 + side * engine.cost_bps * BASIS_POINT)
            dollars[position] = quantity * price
        for key in {holdings[position].mandate for position in bought}:
            own = [position for position, holding in enumerate(holdings) if holding.mandate == key]
            cash = working_cash(mandates[key], holdings) - sum([min(dollars.get(place, 0.0), 0.0) for place in own])
            share = _share(cash, sum([max(dollars.get(place, 0.0), 0.0) for place in own]))
            waits = any(_is_selling(holdings[place], 0.0) and place not in trades for place in own)
            for position in (position for position in own if position in bought):
                quantity, holding = bought[position]
                dollars[position] *= share
                bought[position] = quantity * share, holding if waits else aimed_at(holding, quantity * share)
        if (share := _share(room, sum([dollars[position] for position in bought]))) < 1:
            bought = {place: (quantity * share, held.but(bound="cash")) for place, (quantity, held) in bought.items()}
    return {
        position: (shares(quantity) if is_placeable("buy", quantity, day.price(holding)) else 0.0, holding)
        for position, (quantity, holding) in bought.items()
    }


def funded(book: Book, whole_fills: Mapping[str, OrderReport], view: View, engine: EngineSettings) -> Book:
    """The book with each followed mandate's purchases cut to the cash that it has once the session's sales are done.

    `whole_fills` are, by symbol, the orders that the session's prices would fill. As in the engine, what is cut stays
    wanted only if a sale did not fill.
    """
    fills = defaultdict(list)
    for symbol, legs in by_symbol(book.legs).items():
        for fill in allocate(legs, whole_fills.get(symbol), view.day):
            fills[fill.mandate].append(fill)
    cuts, given_up = {}, set()
    for mandate in (mandate for mandate in book.mandates if mandate.following):
        own, trades = [holding for holding in book.holdings if holding.mandate == mandate.id], fills[mandate.id]
        for holding in (holding for holding in own if holding.lots and holding.symbol in view.delisted):
            trades += delisting_sale(holding, [], view, engine)
        buys = [fill for fill in trades if fill.quantity > 0 and fill.kind == "order"]
        interest = (mandate.promised - sum([holding.value for holding in own])) * view.cash_rate
        dividends = sum([holding.quantity * view.quote(holding.symbol).dividend for holding in own])
        cash = working_cash(mandate, own) + interest + dividends - _cost(trades) + _cost(buys)
        if (share := _share(cash, _cost(buys))) < 1:
            for fill in buys:
                kept = share if share * fill.quantity * fill.price >= MIN_BUY_DOLLARS else 0.0
                cuts[mandate.id, fill.symbol] = shares(fill.quantity * (1 - kept))
            if not any(_is_selling(held, sum([f.quantity for f in trades if f.symbol == held.symbol])) for held in own):
                given_up.add(mandate.id)
    legs_left = [leg.but(quantity=shares(leg.quantity - cuts.get((leg.mandate, leg.symbol), 0.0))) for leg in book.legs]
    bought = {(leg.mandate, leg.symbol): leg.quantity for leg in legs_left if leg.mandate in given_up}
    holdings = [
        aimed_at(held, bought[key]) if (key := (held.mandate, held.symbol)) in cuts and key in bought else held
        for held in book.holdings
    ]
    return book.but(legs=tuple(legs_left), holdings=tuple(holdings))


def lacks_funds(order: Order, book: Book, refused: Collection[str]) -> bool:
    """Whether a purchase counts on a sale of one of the `refused` symbols, and so had better not be sent."""
    buyers = {leg.mandate for leg in book.legs if leg.symbol == order.symbol and leg.quantity > 0}
    for mandate in (mandate for mandate in book.mandates if mandate.following and mandate.id in buyers):
        own = [leg for leg in book.legs if leg.mandate == mandate.id]
        standing = [leg for leg in own if leg.quantity > 0 or leg.symbol not in refused]
        spent = sum([leg.quantity * leg.price for leg in standing])
        if order.contingent and standing != own and spent > working_cash(mandate, book.holdings):
            return True
    return False


def _cost(fills: Iterable[Fill]) -> float:
    return sum([fill.quantity * fill.price + fill.fee for fill in fills])


def _share(cash: float, needed: float) -> float:
    return max(cash, 0.0) / needed if needed > max(cash, 0.0) else 1.0


def _is_selling(holding: Holding, traded: float) -> bool:
    """Whether it still has shares to sell after `traded`."""
    return holding.goal is not None and holding.quantity + traded - holding.goal > SHARE_TOLERANCE


def aimed_at(holding: Holding, bought: float) -> Holding:
    """The holding with no goal beyond this purchase."""
    return holding.but(goal=shares(holding.quantity + bought)) if bought else holding.but(goal=None, cause=None)
