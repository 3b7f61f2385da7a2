"""The read-only market data that strategies are given."""

from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from rdco_assets.core import exchange
from rdco_assets.core.errors import DataError, HoldoutAccessError, StrategyError
from rdco_assets.core.units import Floats, Mask

CACHE_BYTES = 192 * 2**20

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Inputs:
    """The arrays behind a `Market`. The first axis of each is the date; `members` holds ones and zeros."""

    open: Floats
    high: Floats
    low: Floats
    close: Floats
    volume: Floats
    members: Floats
    benchmark: Floats
    cash_rate: Floats
    features: Mapping[str, Floats]

    def arrays(self) -> list[Floats]:
        """Every array, in the order in which `map` takes them."""
        return [*(getattr(self, name) for name in ARRAYS), *self.features.values()]

    def map(self, change: Callable[[Floats], Floats]) -> "Inputs":
        """Apply `change` to every array."""
        arrays = {name: change(getattr(self, name)) for name in ARRAYS}
        return Inputs(**arrays, features={name: change(values) for name, values in self.features.items()})

    def rows(self, bars: slice) -> "Inputs":
        """Views of these bars."""
        return self.map(lambda values: values[bars])

    def make_read_only(self) -> None:
        """Have any write to an array raise `ValueError`."""
        for values in self.arrays():
            values.flags.writeable = False


ARRAYS = [own.name for own in fields(Inputs) if own.name != "features"]


@dataclass(frozen=True, eq=False, repr=False)
class Market:
    """The read-only daily data that a strategy is given. In a notebook, `rdco_assets.api.market()` returns one.

    `open`, `high`, `low`, `close`, `volume`, `returns` and `members` are frames of dates by symbols. `benchmark`,
    `cash_rate` and `feature(name)` are series by date. Prices are total-return prices whose first close is 1 for each
    symbol, since adjusted levels would reveal later splits.

    Attributes
    ----------
    dates : pd.DatetimeIndex
        One trading day for each bar, oldest first.
    symbols : pd.Index
        The columns of every frame.
    inputs : Inputs
        The NumPy arrays behind the frames and series.

    Examples
    --------
    The examples of the methods use this `market`, which also has the feature "vix".

    >>> market.close
                  A    B
    2024-01-31  1.0  1.0
    2024-02-01  2.0  0.5
    2024-02-02  3.0  1.0
    2024-02-05  1.5  2.0
    >>> market.returns["A"].tolist()
    [nan, 1.0, 0.5, -0.5]
    """

    dates: pd.DatetimeIndex
    symbols: pd.Index
    inputs: Inputs
    _cache: OrderedDict[Hashable, Any] = field(default_factory=OrderedDict, init=False)

    def __post_init__(self) -> None:
        self.inputs.make_read_only()

    def __reduce__(self) -> tuple[type["Market"], tuple[pd.DatetimeIndex, pd.Index, Inputs]]:
        """Pickle the arrays without the cache. They are read-only again once loaded."""
        return Market, (self.dates, self.symbols, self.inputs)

    def __repr__(self) -> str:
        return f"Market({len(self.symbols)} symbols, {self.dates[0]:%Y-%m-%d} to {self.dates[-1]:%Y-%m-%d})"

    @property
    def open(self) -> pd.DataFrame:
        """Opening prices, dates by symbols; the close where the source has no open."""
        return self._frame(self.inputs.open)

    @property
    def high(self) -> pd.DataFrame:
        """Each day's highest price, dates by symbols; the close where the source has no open."""
        return self._frame(self.inputs.high)

    @property
    def low(self) -> pd.DataFrame:
        """Each day's lowest price, dates by symbols; the close where the source has no open."""
        return self._frame(self.inputs.low)

    @property
    def close(self) -> pd.DataFrame:
        """Closing prices, dates by symbols. A close is carried through 5 missing bars at most, and is then NaN."""
        return self._frame(self.inputs.close)

    @property
    def volume(self) -> pd.DataFrame:
        """Volume, dates by symbols, scaled so that `close * volume` is the money traded. NaN where it is unknown."""
        return self._frame(self.inputs.volume)

    @property
    def returns(self) -> pd.DataFrame:
        """Close-to-close total returns as fractions, dates by symbols. The first row is NaN."""
        return self.cached("returns", lambda: self._frame(relative_change(self.inputs.close, 1)))

    @property
    def members(self) -> pd.DataFrame:
        """True where a symbol may be held, dates by symbols: it has a close, and is in the surface's index if any."""
        return self._frame(self.inputs.members > 0)

    @property
    def benchmark(self) -> "pd.Series[float]":
        """The broad index's total-return price, by date."""
        return self._series(self.inputs.benchmark)

    @property
    def cash_rate(self) -> "pd.Series[float]":
        """What cash earned since the previous close, as a fraction, by date. It is not annualised."""
        return self._series(self.inputs.cash_rate)

    @property
    def sessions_left_in_month(self) -> "pd.Series[int]":
        """How many of the exchange's scheduled sessions follow each date in its month: 0 on the month's last.

        It is known in advance, so reading it is no lookahead. A day on which the exchange closed unexpectedly still
        counts, as it did for a trader at the time.

        Examples
        --------
        >>> market.sessions_left_in_month.tolist()
        [0, 19, 18, 17]
        """
        return pd.Series(exchange.sessions_left_in_month(self.dates.to_numpy()), index=self.dates)

    def has_feature(self, name: str) -> bool:
        """Return whether a feature is available.

        Parameters
        ----------
        name : str
            One of the strategy's `optional_features`.
        """
        return name in self.inputs.features

    def feature(self, name: str) -> "pd.Series[float]":
        """Return a feature's values by date.

        Parameters
        ----------
        name : str
            "vix" or a custom series. A strategy gets only its `required_features` and `optional_features`.

        Raises
        ------
        StrategyError
            If the feature is not available.

        Examples
        --------
        >>> market.feature("vix").tolist()
        [14.0, 13.0, 15.0, 30.0]
        """
        if name not in self.inputs.features:
            raise StrategyError(f"The feature {name!r} is not served: import it, and name it in `required_features`.")
        return self._series(self.inputs.features[name])

    def until(self, day: date | str) -> "Market":
        """Return the market as it stood at the close of `day`.

        Parameters
        ----------
        day : date or str
            It need not be a trading day.

        Raises
        ------
        HoldoutAccessError
            If `day` is after the last bar.
        DataError
            If `day` is before the first bar.

        Examples
        --------
        >>> market.until("2024-02-04")  # A Sunday
        Market(2 symbols, 2024-01-31 to 2024-02-02)
        """
        requested = pd.Timestamp(day).normalize()
        if requested > self.dates[-1]:
            raise HoldoutAccessError(
                f"{requested:%Y-%m-%d} is past the wall: this market ends on {self.dates[-1]:%Y-%m-%d}."
            )
        if requested < self.dates[0]:
            raise DataError(f"{requested:%Y-%m-%d} is before this market's first bar, {self.dates[0]:%Y-%m-%d}.")
        return self.head(int(self.dates.searchsorted(requested, side="right")))

    def head(self, bars: int) -> "Market":
        """Return a market of the first bars only.

        Parameters
        ----------
        bars : int
            How many to keep.
        """
        return Market(self.dates[:bars], self.symbols, self.inputs.rows(slice(bars)))

    def without(self, bars: range) -> "Market":
        """Return the market with some bars cut out. Later prices are rescaled, so every other bar keeps its return.

        Parameters
        ----------
        bars : range
            Consecutive row numbers. A range that is empty or starts at 0 cuts nothing.

        Examples
        --------
        >>> market.without(range(1, 3)).close["A"].tolist()  # The last bar still halves the price.
        [1.0, 0.5]
        """
        first, end = bars.start, min(bars.stop, len(self.dates))
        if not 0 < first < end:
            return self
        kept = np.r_[:first, end : len(self.dates)]
        inputs = self.inputs.map(lambda values: values[kept])
        scale = np.nan_to_num(self.inputs.close[first - 1] / self.inputs.close[end - 1], nan=1.0)
        for prices in (inputs.open, inputs.high, inputs.low, inputs.close):
            prices[first:] *= scale
        inputs.volume[first:] /= scale
        inputs.benchmark[first:] *= self.inputs.benchmark[first - 1] / self.inputs.benchmark[end - 1]
        return Market(self.dates[kept], self.symbols, inputs)

    def with_features(self, names: Collection[str]) -> "Market":
        """Return the market with only the named features.

        Parameters
        ----------
        names : collection of str
            Names that the market lacks are ignored.
        """
        kept = {name: values for name, values in self.inputs.features.items() if name in names}
        if len(kept) == len(self.inputs.features):
            return self
        key = ("features", *kept)
        return self.cached(key, lambda: Market(self.dates, self.symbols, replace(self.inputs, features=kept)))

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, remembered under `key` for everything that uses this market.

        The cache keeps as many values as frames of closes would fit in 192 MiB, and drops the least recently used.

        Parameters
        ----------
        key : hashable
            It must include every parameter that the value depends on, since other cells share the cache.
        compute : callable
            Takes no arguments. Called only if `key` is not in the cache.

        Examples
        --------
        >>> market.cached("peak", lambda: market.close.cummax())["A"].tolist()
        [1.0, 2.0, 3.0, 3.0]
        """
        if key not in self._cache:
            self._cache[key] = compute()
            if len(self._cache) > max(2, CACHE_BYTES // max(1, self.inputs.close.nbytes)):
                self._cache.popitem(last=False)
        self._cache.move_to_end(key)
        value = self._cache[key]
        # Under copy-on-write, a shallow copy keeps one cell's edits from reaching the next cell.
        return cast(T, value.copy(deep=False) if isinstance(value, pd.DataFrame | pd.Series) else value)

    def _frame(self, values: Floats | Mask) -> pd.DataFrame:
        return pd.DataFrame(values, index=self.dates, columns=self.symbols, copy=False)

    def _series(self, values: Floats) -> "pd.Series[float]":
        return pd.Series(values, index=self.dates, copy=False)


def relative_change(prices: Floats, lookback: int, skip: int = 0) -> Floats:
    """`prices.shift(skip) / prices.shift(lookback) - 1` as pandas gives it, without the shifted copies."""
    first, end = max(lookback, skip, 0), len(prices) + min(lookback, skip, 0)
    change = np.empty_like(prices, dtype=np.float64)
    change[:first] = change[max(end, 0) :] = np.nan
    if first < end:
        with np.errstate(all="ignore"):
            np.divide(
                prices[first - skip : end - skip], prices[first - lookback : end - lookback], out=change[first:end]
            )
        change -= 1
    return change
