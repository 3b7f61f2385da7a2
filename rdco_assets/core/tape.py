"""The price arrays that the engine trades on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.units import Dates, Floats


@dataclass(frozen=True, eq=False)
class Tape:
    """The prices and cash flows that the engine trades on. Unlike a `Market`, it pays dividends as cash.

    Attributes
    ----------
    dates : ndarray of datetime64[D]
        One trading day for each bar, oldest first.
    symbols : tuple of str
    open, high, low : ndarray, dates by symbols
        Split-adjusted. All three are NaN on a close-only bar; otherwise `low` and `high` enclose `open` and `close`.
    close : ndarray, dates by symbols
        Split-adjusted. NaN where a symbol has no bar.
    dividend : ndarray, dates by symbols
        Cash per share on the ex-date, and zero elsewhere.
    cash_rate : ndarray, by date
        What cash earns from the previous close to this one, as a fraction.
    members : ndarray of bool, dates by symbols, optional
        If given, a symbol can be bought only on the bars where it is true.
    tradable : ndarray of bool, dates by symbols, optional
        If given, no order fills on the bars where it is false, such as those of a halt. Their closes are still marks.

    Examples
    --------
    Closes only, with no dividends and no interest:

    >>> import numpy as np
    >>> dates = np.array(["2024-01-31", "2024-02-01", "2024-02-02", "2024-02-05"], dtype="datetime64[D]")
    >>> close = np.array([[100.0, 50.0], [100.0, 50.0], [110.0, 50.0], [99.0, 50.0]])
    >>> unknown = np.full((4, 2), np.nan)
    >>> tape = Tape(dates, ("A", "B"), unknown, unknown, unknown, close, np.zeros((4, 2)), cash_rate=np.zeros(4))
    >>> tape.close[:, 0].tolist()
    [100.0, 100.0, 110.0, 99.0]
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
    tradable: NDArray[np.bool_] | None = None
