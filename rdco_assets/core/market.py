"""What a strategy sees: the past, read-only."""

from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from rdco_assets.core.errors import DataError, HoldoutAccessError, StrategyError
from rdco_assets.core.units import Floats

CACHE_BYTES = 256 * 2**20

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

    def map(self, change: Callable[[Floats], Floats]) -> "Inputs":
        """Apply `change` to every array."""
        arrays = {f.name: change(getattr(self, f.name)) for f in fields(self) if f.name != "features"}
        return Inputs(**arrays, features={name: change(values) for name, values in self.features.items()})


@dataclass(frozen=True, eq=False, repr=False)
class Market:
    """Frames of dates by symbols.

    Prices are total-return prices that start at 1 on each symbol's first bar, since adjusted levels would reveal
    later splits. `volume` is scaled so that `close * volume` is the money traded.
    """

    dates: pd.DatetimeIndex
    symbols: pd.Index
    inputs: Inputs
    _cache: OrderedDict[Hashable, Any] = field(default_factory=OrderedDict, init=False)

    def __post_init__(self) -> None:
        self.inputs.map(_lock)

    def __reduce__(self) -> tuple[type["Market"], tuple[pd.DatetimeIndex, pd.Index, Inputs]]:
        """Another process gets the arrays, read-only again, and none of the cache."""
        return Market, (self.dates, self.symbols, self.inputs)

    def __repr__(self) -> str:
        return f"Market({len(self.symbols)} symbols, {self.dates[0]:%Y-%m-%d} to {self.dates[-1]:%Y-%m-%d})"

    @property
    def open(self) -> pd.DataFrame:
        """Opening prices; the close, where the source has no open. Likewise `high` and `low`."""
        return self._frame(self.inputs.open)

    @property
    def high(self) -> pd.DataFrame:
        return self._frame(self.inputs.high)

    @property
    def low(self) -> pd.DataFrame:
        return self._frame(self.inputs.low)

    @property
    def close(self) -> pd.DataFrame:
        return self._frame(self.inputs.close)

    @property
    def volume(self) -> pd.DataFrame:
        return self._frame(self.inputs.volume)

    @property
    def returns(self) -> pd.DataFrame:
        """Close-to-close total returns."""
        return self.cached("returns", lambda: self.close / self.close.shift(1) - 1)

    @property
    def members(self) -> pd.DataFrame:
        """True where a symbol may be held."""
        return self._frame(self.inputs.members) > 0

    @property
    def benchmark(self) -> "pd.Series[float]":
        """The broad index's total-return price."""
        return self._series(self.inputs.benchmark)

    @property
    def cash_rate(self) -> "pd.Series[float]":
        """What cash earned over each bar."""
        return self._series(self.inputs.cash_rate)

    def has_feature(self, name: str) -> bool:
        """Whether a series named in the strategy's `optional_features` is there."""
        return name in self.inputs.features

    def feature(self, name: str) -> "pd.Series[float]":
        """A series named in the strategy's `required_features` or `optional_features`."""
        if name not in self.inputs.features:
            raise StrategyError(f"The feature {name!r} is not served: import it, and name it in `required_features`.")
        return self._series(self.inputs.features[name])

    def until(self, day: date | str) -> "Market":
        """The market as it stood at the close of `day`. A day after the last one served raises."""
        requested = pd.Timestamp(day).normalize()
        if requested > self.dates[-1]:
            raise HoldoutAccessError(
                f"{requested:%Y-%m-%d} is past the wall: this market ends on {self.dates[-1]:%Y-%m-%d}."
            )
        if requested < self.dates[0]:
            raise DataError(f"{requested:%Y-%m-%d} is before this market's first bar, {self.dates[0]:%Y-%m-%d}.")
        return self.head(int(self.dates.searchsorted(requested, side="right")))

    def head(self, bars: int) -> "Market":
        """The first `bars` bars."""
        return Market(self.dates[:bars], self.symbols, self.inputs.map(lambda values: values[:bars]))

    def without(self, bars: range) -> "Market":
        """This market with some bars cut out, and later prices rescaled so that the cut leaves no return behind."""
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
        """This market, serving only the named features."""
        kept = {name: values for name, values in self.inputs.features.items() if name in names}
        if len(kept) == len(self.inputs.features):
            return self
        key = ("features", *kept)
        return self.cached(key, lambda: Market(self.dates, self.symbols, replace(self.inputs, features=kept)))

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Remember a value for this market. The least recently used ones go once `CACHE_BYTES` is reached."""
        if key not in self._cache:
            self._cache[key] = compute()
            if len(self._cache) > max(2, CACHE_BYTES // max(1, self.inputs.close.nbytes)):
                self._cache.popitem(last=False)
        self._cache.move_to_end(key)
        value = self._cache[key]
        # Under copy-on-write, a shallow copy keeps one cell's edits from reaching the next cell.
        return cast(T, value.copy(deep=False) if isinstance(value, pd.DataFrame | pd.Series) else value)

    def _frame(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values, index=self.dates, columns=self.symbols, copy=False)

    def _series(self, values: Floats) -> "pd.Series[float]":
        return pd.Series(values, index=self.dates, copy=False)


def _lock(values: Floats) -> Floats:
    values.flags.writeable = False
    return values
