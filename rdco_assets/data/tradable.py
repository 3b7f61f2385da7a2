"""Which bars can give a fill. Each is judged by itself and the bars before it, never by a later one.

`python -m benchmarks.untradable_bars` counts what these rules find in real prices.
"""

import weakref
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rdco_assets.core.units import Floats, Mask
from rdco_assets.data.jumps import CALM_RANGE, CALM_TURNOVER, SPIKE_FACTOR, USUAL_BARS

# A halted day can show the few shares of a late report. This is their share of the usual volume.
TOKEN_VOLUME = 0.05

# A print is absurd if it lies this factor beyond both the last close and the day's own.
ABSURD_FACTOR = 2.5
# Nearer than that, it must also be this many usual ranges beyond them. A real dislocation trades heavily.
SUSPECT_FACTOR = 1.05
CALM_RANGES = 8
HEAVY_RANGES = 40
LEAST_HISTORY = 5
# Vendors' highs and lows miss the open or the close by up to this much now and then, and the engine widens them.
RANGE_SLACK = 0.02


@dataclass(frozen=True, eq=False)
class Screen:
    """What is wrong with each of one symbol's bars."""

    halted: Mask
    bad_open: Mask
    bad_close: Mask
    bad_high: Mask
    bad_low: Mask

    @property
    def untradable(self) -> Mask:
        """A bad high or low alone is left out of the bar, so that it cannot undo a fill at a sound open."""
        return self.halted | self.bad_open | self.bad_close

    @property
    def misprinted(self) -> Mask:
        return self.bad_open | self.bad_close | self.bad_high | self.bad_low


# By the id of a frame, for as long as that lives. Frames cannot be hashed.
_screens: dict[int, Screen] = {}


def screen(rows: pl.DataFrame) -> Screen:
    """Judges bars in `SERIES_SCHEMA`, once for each frame. A price of zero or less counts as unknown."""
    if (found := _screens.get(id(rows))) is None:
        found = _screens[id(rows)] = _screen(rows)
        weakref.finalize(rows, _screens.pop, id(rows), None)
    return found


def _screen(rows: pl.DataFrame) -> Screen:
    opening, high, low, close = (_positive(rows[name].to_numpy()) for name in ("open", "high", "low", "close"))
    volume, last = rows["volume"].to_numpy(), _previous(close)
    unmoved = (close == last) & ~(high > low)
    history = _History(np.flatnonzero(~unmoved))
    reference = _positive(last - rows["dividend"].to_numpy())
    ranges = np.log(np.fmax(high, np.fmax(close, reference)) / np.fmin(low, np.fmin(close, reference)))

    def is_absurd(factor: Floats) -> Mask:
        suspect = factor > SUSPECT_FACTOR
        if not suspect.any():
            return suspect
        heavy = volume > CALM_TURNOVER * history.usual(volume, suspect)
        limit = np.where(heavy, HEAVY_RANGES, CALM_RANGES) * history.usual(ranges, suspect, LEAST_HISTORY)
        return (factor > ABSURD_FACTOR) | (np.log(factor) > limit)

    def is_misplaced(price: Floats) -> Mask:
        return _beyond(price, low, high) > 1 + RANGE_SLACK

    stray_open = _beyond(opening, np.fmin(close, reference), np.fmax(close, reference))
    bad_open = is_absurd(stray_open) | (is_misplaced(opening) & (stray_open > 1 + RANGE_SLACK))
    sound = (close, reference, np.where(bad_open, np.nan, opening))
    # The bar after a false close is back where the bar before it was.
    jump = np.fmin(_beyond(close, reference, reference), _beyond(close, _previous(last), _previous(last)))
    calm_jump = (jump > SPIKE_FACTOR) & ~(high / low > CALM_RANGE)
    calm_jump &= (volume > 0) & (volume < CALM_TURNOVER * history.usual(volume, calm_jump))
    return Screen(
        halted=_halted(opening, high, low, close, volume, unmoved, history),
        bad_open=bad_open,
        bad_close=calm_jump | (is_misplaced(close) & (jump > SUSPECT_FACTOR)),
        bad_high=is_absurd(high / reduce(np.fmax, sound)),
        bad_low=is_absurd(reduce(np.fmin, sound) / low),
    )


def marks(rows: pl.DataFrame, found: Screen) -> Floats:
    """The closes that value a holding. A false one gives way to the mark before it, less what was paid since."""
    close, dividend = rows["close"].to_numpy().copy(), rows["dividend"].to_numpy()
    for bar in np.flatnonzero(found.bad_close):
        close[bar] = _positive(close[bar - 1] - dividend[bar])
    return close


@dataclass(frozen=True, eq=False)
class _History:
    """`moving` are the bars on which the price moved, so that a long halt does not become what is usual."""

    moving: NDArray[np.intp]

    def usual(self, values: Floats, wanted: Mask, least: int = 1) -> Floats:
        """For each wanted bar, the median over the moving bars before it. NaN elsewhere, or with too few of them."""
        medians = np.full(len(values), np.nan)
        if wanted.any():
            bars = np.flatnonzero(wanted)
            places = np.searchsorted(self.moving, bars)[:, None] + np.arange(-USUAL_BARS, 0)
            before = np.where(places < 0, np.nan, values[self.moving[np.maximum(places, 0)]])
            medians[bars] = row_medians(before, least)
        return medians


def row_medians(rows: Floats, least: int) -> Floats:
    """`np.nanmedian` of each row, without its slow masked arrays. NaN for a row with fewer than `least` numbers."""
    ordered, counts, each = np.sort(rows, axis=1), (~np.isnan(rows)).sum(axis=1), np.arange(len(rows))
    return np.where(counts < least, np.nan, (ordered[each, (counts - 1) // 2] + ordered[each, counts // 2]) / 2)


def _halted(
    opening: Floats, high: Floats, low: Floats, close: Floats, volume: Floats, unmoved: Mask, history: _History
) -> Mask:
    """Marks bars on which a symbol that usually trades did not. Vendors leave them flat, or copy the last."""
    copied = (high > low) & np.all([price == _previous(price) for price in (opening, high, low, close)], axis=0)
    idle = unmoved | copied | ((volume == 0) & ~(high > low))
    usual_volume, same_volume = history.usual(volume, idle), volume == _previous(volume)
    token = (usual_volume > 0) & ~(volume > TOKEN_VOLUME * usual_volume)
    carried_volume = copied & same_volume & (history.usual(same_volume * 1.0, copied, LEAST_HISTORY) == 0)
    # With no volume to go by, a flat bar stands out only among bars that range beyond their opens and closes.
    wicks = high - low - np.abs(close - opening)
    unmeasured = (unmoved | copied) & ~(usual_volume > 0) & ~(volume > 0) & (high >= low)
    unmeasured &= history.usual(copied * 1.0, unmeasured) == 0
    halted: Mask = token | carried_volume | (history.usual(wicks, unmeasured) > 1e-9 * close)
    return halted


def _beyond(price: Floats, low: Floats, high: Floats) -> Floats:
    """The factor by which a price lies outside a range. It is 1 or less within it."""
    factor: Floats = np.maximum(price / high, low / price)
    return factor


def _positive(prices: Floats) -> Floats:
    return np.where(prices > 0, prices, np.nan)


def _previous(values: Floats) -> Floats:
    return np.append(np.nan, values)[:-1]
