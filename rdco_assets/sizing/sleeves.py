"""The `managed` method: each sleeve's rules. They set a holding's goal; the caps then limit what is bought."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from rdco_assets.sizing import stops
from rdco_assets.sizing.book import Bound, Cause, Holding, Mandate, shares
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.signal import Signal, starts_period
from rdco_assets.sizing.size import normal_size
from rdco_assets.sizing.view import View

# A goal is met once it is this many dollars away, unless it is to hold nothing.
DUST = 1.0
# Exits that no later weight calls off.
FINAL: frozenset[Cause] = frozenset({"stop", "halt", "anchors", "retirement"})


@dataclass(frozen=True)
class Day:
    """What all mandates share at one close. `capital` is that of each strategy that has none of its own."""

    view: View
    settings: SizingSettings
    equity: float
    capital: float
    halted: bool
    starts_week: bool

    def price(self, holding: Holding) -> float:
        latest = holding.mark if holding.lots else self.view.quote(holding.symbol).price
        return self.view.price(holding.symbol, latest)


def manage(
    mandate: Mandate, holdings: Sequence[Holding], signal: Signal | None, exposure: float, day: Day
) -> tuple[Mandate, list[Holding]]:
    """A mandate and its holdings, with their stops and goals as of today. `exposure` is what overlays now allow it."""
    if mandate.sleeve == "satellite":
        holdings = [_stopped(holding, day) for holding in holdings]
    holdings = [_tidied(holding, day) for holding in holdings]
    if mandate.retired or (day.halted and mandate.sleeve == "satellite"):
        cause: Cause = "retirement" if mandate.retired else "halt"
        return mandate, [closing(holding, cause) for holding in holdings if holding.lots or holding.stopped_on]

    weights = None
    if signal and (signal.is_due(mandate, day.view.day) or (mandate.readings and exposure > mandate.exposure)):
        weights = _decided_weights(mandate, signal)
        mandate = mandate.but(decided_on=day.view.day)
    known = {holding.symbol for holding in holdings}
    holdings += [Holding(mandate=mandate.id, symbol=symbol) for symbol in weights or () if symbol not in known]

    if mandate.sleeve == "conviction-core":
        holdings = [h.but(goal=None, cause=None) if is_called_off(h, mandate, signal) else h for h in holdings]
        return _core(mandate, holdings, signal or Signal(), weights or {}, day)
    managed = []
    for holding in holdings:
        if holding.cause in FINAL or holding.stopped_on:
            managed.append(holding)
        elif mandate.origin == "adopted":
            managed.append(_adopted(holding, mandate, exposure, day))
        else:
            weight = None if weights is None else weights.get(holding.symbol, 0.0)
            managed.append(_managed(holding, mandate, weight, exposure, day))
    return (mandate if exposure == mandate.exposure else mandate.but(exposure=exposure)), managed


def is_called_off(holding: Holding, mandate: Mandate, signal: Signal | None) -> bool:
    """Whether the record behind a thesis's unfinished trade has been corrected."""
    if signal and holding.cause == "confirmation":
        return (signal.confirmed_on or date.min) < (mandate.confirmed_on or date.min)
    return bool(signal and holding.cause == "anchors" and not signal.exit)


def _decided_weights(mandate: Mandate, signal: Signal) -> dict[str, float] | None:
    """An overlay's weights are taken at full exposure. When they are all zero, the last ones stand."""
    weights = signal.held_weights()
    if mandate.sleeve != "overlay":
        return weights
    total = sum(weights.values())
    return {symbol: weight / total for symbol, weight in weights.items()} or None


def _toward(holding: Holding, goal: float, cause: Cause, bound: Bound | None) -> Holding:
    return holding.but(goal=shares(goal), cause=cause, bound=bound)


def closing(holding: Holding, cause: Cause) -> Holding:
    """The holding with an order to sell it all, unless it has one that nothing calls off."""
    if not holding.lots:
        return holding.but(goal=None, cause=None, weight=0.0)
    return holding if holding.cause in FINAL else _toward(holding, 0.0, cause, None)


def _stopped(holding: Holding, day: Day) -> Holding:
    """Sets, trails or triggers the stop. A purchase's first stop hangs from its fill, an adoption's from today."""
    if not holding.lots or holding.cause in FINAL or day.view.obstacle(holding.symbol):
        return holding
    quote, stop = day.view.quote(holding.symbol), holding.stop
    if stop is None:
        if not quote.atr > 0:
            return holding
        entry = holding.lots[0].price if holding.cause == "entry" else quote.price
        stop = stops.first_stop(entry, quote.atr, day.settings)
    if quote.price <= stop.price:
        return closing(holding, "stop").but(stop=stop, stopped_on=day.view.day)
    stop = stops.trailed(stop, quote.price, quote.atr, day.settings)
    return holding if stop is holding.stop else holding.but(stop=stop)


def _tidied(holding: Holding, day: Day) -> Holding:
    """Forgets a goal that has been met, and what belonged to shares that are gone."""
    if holding.lots:
        if holding.goal and abs(holding.goal - holding.quantity) * day.price(holding) < DUST:
            return holding.but(goal=None, cause=None)
        return holding
    if holding.stopped_on and (day.view.day - holding.stopped_on).days < day.settings.cool_off_days:
        return Holding(mandate=holding.mandate, symbol=holding.symbol, stopped_on=holding.stopped_on, bound="cool-off")
    closed = holding.goal == 0 and holding.cause != "overlay"
    if closed or holding.stopped_on or holding.symbol in day.view.delisted:
        return Holding(mandate=holding.mandate, symbol=holding.symbol)
    return holding.but(stop=None) if holding.goal else holding.but(stop=None, goal=None, cause=None)


def _adopted(holding: Holding, mandate: Mandate, exposure: float, day: Day) -> Holding:
    """The adopted shares times the exposure. What a cap kept from being bought back is tried again each week."""
    goal = holding.adopted * exposure
    gap = (goal - holding.quantity) * day.price(holding)
    if gap <= -DUST or (gap >= DUST and (day.starts_week or exposure != mandate.exposure)):
        return _toward(holding, goal, "overlay", "overlay")
    if holding.goal is not None and exposure != mandate.exposure:
        return holding.but(goal=None, cause=None)
    return holding


def _managed(holding: Holding, mandate: Mandate, weight: float | None, exposure: float, day: Day) -> Holding:
    """A strategy's holding. `weight` is None unless the strategy decides today."""
    if weight == 0:
        return _toward(holding, 0.0, "exit", None) if holding.lots else holding.but(weight=0.0, goal=None, cause=None)
    changed = weight is not None and (weight != holding.weight or not holding.lots or holding.cause == "exit")
    if changed:
        holding = holding.but(weight=weight)
        if holding.cause == "exit":
            holding = holding.but(goal=None, cause=None)
    if holding.cause == "exit" or not holding.weight:
        return holding

    if exposure < mandate.exposure:
        # The cut is of the shares held, which the caps may have kept far below their size.
        kept = holding.quantity if holding.goal is None else min(holding.goal, holding.quantity)
        holding = _toward(holding, kept * exposure / mandate.exposure, "overlay", "overlay")
    elif exposure > mandate.exposure and holding.cause == "overlay":
        holding = holding.but(goal=None, cause=None)
    if changed or day.starts_week or exposure != mandate.exposure:
        holding = _resized(holding, mandate, exposure, day)
    # A resize does not hold these up, since a cap may refuse it day after day.
    if holding.stop and holding.cause in (None, "entry", "resize") and not day.view.obstacle(holding.symbol):
        holding = _pyramided(holding, mandate, exposure, day)
    return holding


def _size(holding: Holding, mandate: Mandate, exposure: float, day: Day) -> tuple[float, Bound]:
    """The shares that a holding should have, caps aside. With too little history, those that it has."""
    quote = day.view.quote(holding.symbol)
    if not quote.measured:
        return holding.quantity, "history"
    capital = day.capital if mandate.capital is None else mandate.promised
    dollars, bound = normal_size(mandate, holding.weight, quote, capital, day.equity, day.settings)
    dollars *= exposure * stops.size_multiple(holding.stop, day.settings)
    return dollars / day.price(holding), "overlay" if exposure < 1 else bound


def _resized(holding: Holding, mandate: Mandate, exposure: float, day: Day) -> Holding:
    size, bound = _size(holding, mandate, exposure, day)
    held = holding.quantity
    if holding.stop and holding.stop.scaled_out:
        size = min(size, held)
    if not held:
        return _toward(holding, size, "entry", bound) if size else holding.but(goal=None, cause=None, bound=bound)
    if holding.goal is not None and holding.cause in ("overlay", "scale-out", "add"):
        return holding.but(goal=min(holding.goal, shares(size)))
    if abs(size - held) > day.settings.band * size:
        return _toward(holding, size, "resize", bound)
    return holding.but(goal=None, cause=None, bound=bound)


def _pyramided(holding: Holding, mandate: Mandate, exposure: float, day: Day) -> Holding:
    """Scales out or adds. An add is in proportion to the shares held, and stops at the size that it allows."""
    stop, settings, price = holding.stop, day.settings, day.price(holding)
    if stop and stops.scale_out_is_due(stop, price, settings):
        kept = min(holding.quantity * (1 - settings.scale_out), holding.goal or holding.quantity)
        return _toward(holding.but(stop=stop.but(scaled_out=True)), kept, "scale-out", None)
    if not (stop and stops.add_is_due(stop, price, settings)):
        return holding
    holding = holding.but(stop=stops.added(stop, settings))
    size, bound = _size(holding, mandate, exposure, day)
    growth = stops.size_multiple(holding.stop, settings) / stops.size_multiple(stop, settings)
    goal = min(size, holding.quantity * growth)
    return _toward(holding, goal, "add", bound) if goal > max(holding.quantity, holding.goal or 0.0) else holding


def _core(
    mandate: Mandate, holdings: list[Holding], signal: Signal, weights: dict[str, float], day: Day
) -> tuple[Mandate, list[Holding]]:
    """A thesis buys a unit to enter and a unit for each confirmation. Only `signal.exit` sells."""
    confirmed = signal.confirmed_on is not None and starts_period("daily", mandate.confirmed_on, signal.confirmed_on)
    if confirmed and not day.halted:
        mandate = mandate.but(confirmed_on=signal.confirmed_on)
    if signal.exit:
        return mandate, [closing(holding, "anchors") for holding in holdings if holding.lots]

    managed = []
    for holding in holdings:
        entering = not holding.lots and holding.symbol in weights
        if entering or (confirmed and holding.lots and holding.cause not in FINAL):
            holding = _with_unit(holding.but(weight=weights.get(holding.symbol, holding.weight)), mandate, day)
        managed.append(holding)
    return mandate, managed


def _with_unit(holding: Holding, mandate: Mandate, day: Day) -> Holding:
    quote = day.view.quote(holding.symbol)
    if not quote.measured:
        return holding.but(bound="history")
    dollars, bound = normal_size(mandate, holding.weight or 1.0, quote, day.equity, day.equity, day.settings)
    if day.settings.r_dollars < dollars:
        dollars, bound = day.settings.r_dollars, "unit"
    goal = holding.quantity + dollars / day.price(holding)
    return _toward(holding, goal, "confirmation" if holding.lots else "entry", bound)
