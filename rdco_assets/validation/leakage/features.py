"""What the classifier sees of a series of closes, and what it is asked."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rdco_assets.core.units import Floats


def variant_lengths(length: int) -> tuple[int, ...]:
    """The feature lengths that tuning tries. The base is first, so that it wins a tie."""
    return length, length // 2, length * 3 // 2, length * 2


def features(close: Floats, length: int) -> Floats:
    """Wilder's RSI, the z-scored distance from the moving average, and the rate of change, as three columns.

    Each row uses closes up to its own. The first `length` rows are NaN. Flat prices give 50, 0 and 0.
    """
    change = np.diff(close)
    moves = pd.DataFrame({"gain": np.maximum(change, 0), "move": np.abs(change)})
    gain, move = moves.ewm(alpha=1 / length, adjust=False).mean().to_numpy()[length - 1 :].T
    rsi = 100 * np.divide(gain, move, out=np.full(len(move), 0.5), where=move > 0)

    windows = sliding_window_view(close[1:], length)
    distance = close[length:] - windows.mean(axis=1)
    z_score = np.divide(distance, windows.std(axis=1), out=np.zeros(len(windows)), where=np.ptp(windows, axis=1) > 0)

    rate_of_change = close[length:] / close[:-length] - 1
    return np.vstack([np.full((length, 3), np.nan), np.column_stack([rsi, z_score, rate_of_change])])


def labels(close: Floats, horizon: int) -> NDArray[np.bool_]:
    """Whether the close is higher `horizon` bars later. The last `horizon` rows have no label and are left off."""
    return close[horizon:] > close[:-horizon]
