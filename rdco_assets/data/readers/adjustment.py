"""What an adjusted close implies: the step in `adj_close / close` on each bar, less its rounding."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rdco_assets.core.units import Floats, Mask
from rdco_assets.data.rounding import rounding_error

# A larger fall of the factor that the source does not explain is a split (five for four is 0.2) or a spin-off.
LARGEST_DIVIDEND = 0.195
# Yahoo works in float32, and its factor wanders by up to 3e-6 a day however many decimals are printed.
FLOAT_NOISE = 5e-6

_STEADY_WINDOW = 20
_STEADY_BARS = 18


@dataclass(frozen=True, eq=False)
class Adjustment:
    """With f = adj_close / close, `step` is f[t-1] / f[t] for each bar but the first. Rounding can move it by `noise`.

    Yahoo adjusts so that the step is 1 - dividend / close[t-1].
    """

    step: Floats
    noise: Floats

    @classmethod
    def of(cls, close: Floats, adjusted: Floats) -> "Adjustment":
        step = close[1:] / close[:-1] / (adjusted[1:] / adjusted[:-1])
        return cls(step, _noise(close, adjusted, 1 - step))

    def payout(self, split: Floats) -> Floats:
        """The share of the last close that is paid out, once these splits are taken out. Rounding gives zero."""
        payout = 1 - self.step * split
        return np.where(np.abs(payout) > self.noise, payout, 0.0)


def is_rescaling(payout: Floats) -> Mask:
    return (payout < 0) | (payout > LARGEST_DIVIDEND)


def _noise(close: Floats, adjusted: Floats, payout: Floats) -> Floats:
    """The most that rounding can move the factor on each bar, judged from that bar and earlier ones only."""
    close_error, adjusted_error = rounding_error(close), rounding_error(adjusted)
    from_close = close_error[1:] + close_error[:-1]
    from_adjusted = adjusted_error[1:] + adjusted_error[:-1] + FLOAT_NOISE
    # A close in whole cents is often exact, not rounded. A factor that has lately held far steadier than rounding
    # would allow shows that it is, and then dividends of under a cent can be seen.
    padded = np.concatenate([np.full(_STEADY_WINDOW, np.inf), np.abs(payout)])
    steady_bars = (sliding_window_view(padded, _STEADY_WINDOW)[:-1] < from_close[:, None] / 50).sum(axis=1)
    is_exact = (steady_bars >= _STEADY_BARS) & (from_adjusted < from_close / 5)
    return from_adjusted + np.where(is_exact, 0, from_close)
