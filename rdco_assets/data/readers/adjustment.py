"""From a close and an adjusted close to split-adjusted prices and cash dividends."""

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from rdco_assets.core.units import Floats
from rdco_assets.data.rounding import rounding_error

# A larger fall of the adjustment factor is a split (five for four is 0.2) or a spin-off.
LARGEST_DIVIDEND = 0.195
# Yahoo works in float32, and its factor wanders by up to 3e-6 a day however many decimals are printed.
FLOAT_NOISE = 5e-6

_EXACT = 1e-7
_STEADY_WINDOW = 20
_STEADY_BARS = 18


def with_dividends(rows: pl.DataFrame) -> pl.DataFrame:
    """One symbol's bars, oldest first, with `dividend` derived from `adj_close` and any split taken out.

    With f = adj_close / close, the dividend is close[t-1] * (1 - f[t-1] / f[t]), which undoes Yahoo's adjustment.
    A stated split or dividend is used where the adjusted close bears it out. Bars without two positive closes are
    stepped over.
    """
    close, adjusted = rows["close"].to_numpy(), rows["adj_close"].to_numpy()
    usable = np.flatnonzero((close > 0) & (adjusted > 0))
    before, after = usable[:-1], usable[1:]
    growth = adjusted[after] / adjusted[before]
    step = close[after] / close[before] / growth
    noise = _noise(close[usable], adjusted[usable], 1 - step)

    # The factor shows a stated split only if the close is raw.
    stated = rows["split"].fill_null(1).to_numpy()[after]
    stated = np.where(stated > 0, stated, 1)
    ratio = np.where(np.abs(np.log(step * stated)) < np.abs(np.log(step)), stated, 1)
    payout = 1 - step * ratio
    is_real = np.abs(payout) > noise
    is_split = is_real & ((payout < 0) | (payout > LARGEST_DIVIDEND))
    derived = close[before] / ratio * payout
    # Some vendors adjust by the close after the dividend, not the one before. Their own figure then fits exactly.
    cash = rows["dividend"].fill_null(0).to_numpy()[after]
    fits = (cash > 0) & (np.abs((close[after] + cash) * ratio / close[before] / growth - 1) < _EXACT)

    dividend, splits = np.zeros(rows.height), np.ones(rows.height)
    dividend[after] = np.where(fits, cash, np.where(is_real & ~is_split, derived, 0))
    splits[after - 1] = np.where(is_split & ~fits, step, 1 / ratio)
    scale = pl.Series(splits[::-1].cumprod()[::-1])
    return rows.with_columns(
        pl.col("open", "high", "low", "close") * scale, pl.col("volume") / scale, dividend=pl.Series(dividend) * scale
    )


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
