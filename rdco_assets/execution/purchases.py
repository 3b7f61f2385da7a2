"""Sizes a day's purchases: managed ones to the caps, and followed ones to the cash that pays for them."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import BASIS_POINT
from rdco_assets.execution.funding import aimed_at, fit_to_funds
from rdco_assets.execution.orders import is_placeable
from rdco_assets.sizing.book import Book, Bound, Holding, Lot, Mandate, shares
from rdco_assets.sizing.capital import spendable
from rdco_assets.sizing.caps import Purchase, fit_to_caps
from rdco_assets.sizing.limits import Usage
from rdco_assets.sizing.sleeves import Day

# A capped purchase is rounded down to this many shares, which keeps it inside the cap however the floats fall.
PURCHASE_STEP = 1e-6


class PlannedPurchase(NamedTuple):
    """The shares to buy, the holding as its target shows it, and the holding to be stored."""

    quantity: float
    shown: Holding
    kept: Holding


def refusal(holding: Holding, day: Day) -> Bound | None:
    """Why nothing of a symbol that trades may be bought."""
    if day.halted:
        return "halt"
    return "membership" if holding.symbol in day.view.barred else "break" if day.view.cash_in_doubt else None


def plan_purchases(
    book: Book, usage: Usage, mandates: Mapping[str, Mandate], sales: Mapping[int, float], engine: EngineSettings
) -> dict[int, PlannedPurchase]:
    """The purchases, by their holding's position in `usage`. `sales` are negative shares, by position too."""
    day, holdings = usage.day, usage.holdings
    wanted = {
        position: held.goal - held.quantity
        for position, held in enumerate(holdings)
        if held.goal and held.goal > held.quantity and not (day.view.obstacle(held.symbol) or refusal(held, day))
    }
    followed = {place: q for place, q in {**sales, **wanted}.items() if mandates[holdings[place].mandate].following}
    managed = {place: quantity for place, quantity in wanted.items() if place not in followed}
    bought = _within_caps(book, usage, mandates, managed, followed, sales, engine) if managed else {}
    if wanted.keys() & followed.keys():
        proceeds = -sum([quantity * day.price(holdings[place]) for place, quantity in sales.items()])
        spent = sum([quantity * day.price(held) * _markup(engine) for quantity, held, _ in bought.values()])
        room = min(book.cash + proceeds, day.view.buying_power or 0.0) - spent
        for place, (quantity, held) in fit_to_funds(holdings, mandates, followed, room, day, engine).items():
            bought[place] = PlannedPurchase(quantity, held, held)
    return bought


def _within_caps(
    book: Book,
    usage: Usage,
    mandates: Mapping[str, Mandate],
    wanted: Mapping[int, float],
    followed: Mapping[int, float],
    sales: Mapping[int, float],
    engine: EngineSettings,
) -> dict[int, PlannedPurchase]:
    """The managed purchases. They get the room that the `followed` mandates' purchases leave."""
    day, holdings, markup = usage.day, usage.holdings, _markup(engine)
    purchases = {
        place: Purchase(holdings[place], mandates[holdings[place].mandate], day.price(holdings[place]) * markup, wish)
        for place, wish in wanted.items()
    }
    offered: dict[str, float] = defaultdict(float)
    for position, quantity in sales.items():
        offered[holdings[position].symbol] -= quantity
    if claims := [_as_bought(holdings[place], quantity, day) for place, quantity in followed.items() if quantity > 0]:
        usage = Usage([*holdings, *claims], day)
    cash = {owner: dollars / (1 + engine.cost_bps * BASIS_POINT) for owner, dollars in spendable(book).items()}
    fit_to_caps(list(purchases.values()), offered, usage, cash, markup)

    bought = {}
    for position, purchase in purchases.items():
        quantity, shown = _bought(purchase, day)
        # Room that today's sales will free is used tomorrow.
        kept = shown if sales and purchase.cap else aimed_at(shown, quantity)
        bought[position] = PlannedPurchase(quantity, shown, kept)
    return bought


def _markup(engine: EngineSettings) -> float:
    return max(1 + engine.limit_offset_bps * BASIS_POINT, 1.0)


def _as_bought(holding: Holding, quantity: float, day: Day) -> Holding:
    price = day.price(holding)
    return holding.but(lots=(Lot(bought_on=day.view.day, quantity=quantity, price=price),), mark=price)


def _bought(purchase: Purchase, day: Day) -> tuple[float, Holding]:
    """The shares to buy, and the holding with the cap that bound it. The band keeps crumbs of room from being used."""
    holding = purchase.holding.but(bound=purchase.cap) if purchase.cap else purchase.holding
    quantity = shares(purchase.bought + purchase.crossed)
    if purchase.cap:
        quantity = shares(math.floor(quantity / PURCHASE_STEP) * PURCHASE_STEP)
    banded = purchase.cap and holding.cause in ("entry", "resize", "add")
    crumb = banded and quantity <= day.settings.band * (holding.quantity + quantity)
    return (0.0 if crumb or not is_placeable("buy", quantity, day.price(holding)) else quantity), holding
