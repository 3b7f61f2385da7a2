"""Array types and the units of time."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Dates = NDArray[np.datetime64]

BARS_PER_YEAR = 252

Horizon = Literal["daily", "weekly", "monthly", "month-end"]
HORIZONS: tuple[Horizon, ...] = get_args(Horizon)
DEFAULT_HORIZONS: tuple[Horizon, ...] = ("daily", "weekly", "monthly")
# About how many bars lie between two decisions.
HOLDING_BARS: dict[Horizon, int] = {"daily": 1, "weekly": 5, "monthly": 21, "month-end": 21}
