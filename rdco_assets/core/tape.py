"""What the engine trades on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.units import Dates, Floats


@dataclass(frozen=True, eq=False)
class Tape:
    """Split-adjusted prices and cash flows, as C-ordered arrays of dates by symbols.

    `close` is NaN where a symbol has no bar. `open`, `high` and `low` are NaN together on a close-only bar; otherwise
    `low` and `high` enclose `open` and `close`. `dividend` is cash per share on the ex-date and zero elsewhere.
    `cash_rate[t]` is what cash earns from the close of bar t - 1 to the close of bar t. `dates` are `datetime64[D]`.
    With `members`, a symbol can be bought only on the bars that it marks.
    """

    dates: Dates
    symbols: tuple[str, ...]
    open: Floats
    high: Floats
    low: Floats
    close: Floats
    dividend: Floats
    cash_rate: Floats
    members: NDArray[np.bool_] | None = None
