"""Array types and the units of time."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Dates = NDArray[np.datetime64]

BARS_PER_YEAR = 252

Horizon = Literal["daily", "weekly", "monthly"]
HORIZONS: tuple[Horizon, ...] = get_args(Horizon)
