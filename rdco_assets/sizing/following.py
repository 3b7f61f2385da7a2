"""The `follow` method: a mandate holds its judged weights of its own capital, by the rules of `engine/kernel.py`.

A holding has a `cause` for as long as the engine would want an order for it. Its goal is set afresh at each close.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rdco_assets.sizing.book import Bound, Cause, Following, Holding, Mandate, shares
from rdco_assets.sizing.overlay import allowed_exposure
from rdco_assets.sizing.scaling import binding_limits
from rdco_assets.sizing.signal import Signal
from rdco_assets.sizing.sleeves import DUST, Day, closing

# A mandate that holds this share more than its capital is overdrawn. Less can come of a fill's price alone.
OVERDRAFT = 0.005


class Followed(NamedTuple):
    """A mandate and its holdings with their goals. `limits` are all that bind it, each with its scale."""

    mandate: Mandate
    holdings: list[Holding]
    limits: Mapping[Bound, float]


def follow(
    mandates: Sequence[Mandate], holdings: Sequence[Holding], signals: Mapping[str, Signal], day: Day
) -> dict[str, Followed]:
    """The followed mandates as of today, by id. `mandates` and `holdings` are all of the account's."""
    followed, deciding = {}, set()
    for mandate in (mandate for mandate in mandates if mandate.following):
        own = [_tidied(holding, day) for holding in holdings if holding.mandate == mandate.id]
        if mandate.retired or day.halted:
            own = [closing(holding, "retirement" if mandate.retired else "halt") for holding in own]
        elif (signal := signals.get(mandate.id)) and signal.is_due(mandate, day.view.day):
            mandate, own = mandate.but(decided_on=day.view.day), _decided(mandate, own, signal, day)
            deciding.add(mandate.id)
        followed[mandate.id] = Followed(mandate, sorted(own, key=lambda holding: holding.symbol), {})

    active = {key: state.mandate for key, state in followed.items() if not (state.mandate.retired or day.halted)}
    if not active:
        return followed
    targets = {
        key: {held.symbol: held.weight * mandate.promised for held in followed[key].holdings if _has_target(held, day)}
        for key, mandate in active.items()
    }
    others = [holding for holding in holdings if holding.mandate not in active and holding.lots]
    limits = binding_limits(list(active.values()), targets, others, day)
    for key, mandate in active.items():
        exposure = allowed_exposure(mandate, mandates)
        followed[key] = _aimed(mandate, followed[key].holdings, limits[key], exposure, key in deciding, day)
    return followed


def rules_of(mandate: Mandate) -> Following:
    if mandate.following is None:
        raise ValueError(f"{mandate.id} is not a followed mandate.")
    return mandate.following


def _has_target(holding: Holding, day: Day) -> bool:
    return holding.weight > 0 and day.price(holding) > 0


def _tidied(holding: Holding, day: Day) -> Holding:
    """Forgets an order that has filled, and a symbol that is gone."""
    if not holding.lots and holding.symbol in day.view.delisted:
        return Holding(mandate=holding.mandate, symbol=holding.symbol)
    if holding.goal is None:
        return holding
    is_met = abs(holding.goal - holding.quantity) * day.price(holding) < DUST if holding.goal else not holding.lots
    return holding.but(goal=None, cause=None) if is_met else holding


def _decided(mandate: Mandate, holdings: Sequence[Holding], signal: Signal, day: Day) -> list[Holding]:
    weights = signal.decided_weights()
    known = {holding.symbol for holding in holdings} | set(day.view.delisted)
    new = [Holding(mandate=mandate.id, symbol=symbol) for symbol in weights if symbol not in known]
    return [holding.but(weight=weights.get(holding.symbol, 0.0)) for holding in (*holdings, *new)]


def _aimed(
    mandate: Mandate, holdings: list[Holding], limits: Mapping[Bound, float], exposure: float, decides: bool, day: Day
) -> Followed:
    rules, tightest = rules_of(mandate), min(limits, key=limits.__getitem__, default=None)
    scale = exposure * (limits[tightest] if tightest else 1.0)
    bound = "overlay" if exposure < min(limits.values(), default=1.0) else tightest
    resizing = _reason_to_resize(mandate, holdings, scale, exposure, day)
    working, aimed = scale * mandate.promised, []
    for holding in holdings:
        target, price = holding.weight * working, day.price(holding)
        value, cause = holding.quantity * price if holding.lots else 0.0, holding.cause
        if decides:
            change: Cause = "entry" if not holding.lots else "resize" if holding.weight else "exit"
            cause = change if abs(target - value) > rules.band * target else None
        if resizing and (holding.lots or cause != "entry") and (cause != "exit" or resizing != "rescale"):
            cause = resizing
        if (abs(target - value) < DUST if target else not holding.lots) or (
            target > value and holding.symbol in day.view.barred
        ):
            cause = None
        goal = shares(target / price) if cause and price > 0 else None
        aimed.append(holding.but(goal=goal, cause=cause, bound=(bound or "weight") if holding.weight else None))
    is_shrinking = rules.sized_at is None and _is_overdrawn(mandate, holdings)  # See `capital.capital_at_work`.
    rules = rules.but(scale=scale, bound=bound, sized_at=scale if resizing and not is_shrinking else rules.sized_at)
    return Followed(mandate.but(following=rules, exposure=exposure), aimed, limits)


def _reason_to_resize(
    mandate: Mandate, holdings: Sequence[Holding], scale: float, exposure: float, day: Day
) -> Cause | None:
    """Why every holding goes to its target today, inside its band or not."""
    sized_at = rules_of(mandate).sized_at
    if exposure != mandate.exposure:
        return "overlay"
    if _is_overdrawn(mandate, holdings):
        return "overdraft"
    if sized_at is None or abs(scale - sized_at) > day.settings.band * scale or scale == 1 != sized_at:
        return "rescale"
    return None


def _is_overdrawn(mandate: Mandate, holdings: Sequence[Holding]) -> bool:
    return sum([holding.value for holding in holdings]) > mandate.promised * (1 + OVERDRAFT)
