"""A satellite position's stop, and the profits at which it is added to or scaled out of."""

from rdco_assets.sizing.book import Stop
from rdco_assets.sizing.settings import SizingSettings


def first_stop(entry: float, atr: float, settings: SizingSettings) -> Stop:
    risk = settings.stop_atrs * atr
    return Stop(price=max(entry - risk, 0.0), entry=entry, risk=risk, high=entry)


def profit(stop: Stop, price: float) -> float:
    """The gain since entry, in units of the first stop's distance, without the noise that would decide a tie."""
    return round((price - stop.entry) / stop.risk, 9)


def trailed(stop: Stop, price: float, atr: float, settings: SizingSettings) -> Stop:
    """The stop after a close. It follows each new high, at a distance that grows with the profit, and never falls."""
    if not (price > stop.high and atr > 0):
        return stop
    widened = settings.stop_atrs + settings.trail_widening * profit(stop, price)
    atrs = min(widened, max(settings.widest_stop_atrs, settings.stop_atrs))
    return stop.but(high=price, price=max(stop.price, price - atrs * atr))


def add_is_due(stop: Stop, price: float, settings: SizingSettings) -> bool:
    left = stop.adds < len(settings.adds) and not stop.scaled_out
    return left and profit(stop, price) >= (stop.adds + 1) * settings.add_every


def added(stop: Stop, settings: SizingSettings) -> Stop:
    """The stop after an add: no lower than the level of the add before, or than the entry for the first."""
    level = stop.entry + stop.adds * settings.add_every * stop.risk
    return stop.but(adds=stop.adds + 1, price=max(stop.price, level))


def scale_out_is_due(stop: Stop, price: float, settings: SizingSettings) -> bool:
    return settings.scale_out > 0 and not stop.scaled_out and profit(stop, price) >= settings.scale_out_at


def size_multiple(stop: Stop | None, settings: SizingSettings) -> float:
    """What adds and a scale-out have made of the normal size."""
    if stop is None:
        return 1.0
    return (1 + sum(settings.adds[: stop.adds])) * (1 - settings.scale_out if stop.scaled_out else 1.0)
