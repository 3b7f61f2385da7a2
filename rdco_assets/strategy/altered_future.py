"""Markets that are true up to a date and scrambled after it, for the lookahead check."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.market import Market
from rdco_assets.core.units import Floats
from rdco_assets.data.symbols import is_custom


class AlteredFuture:
    """One copy of a market, which is rewritten for each date in rising order. It never holds the true future."""

    def __init__(self, market: Market, random: np.random.Generator) -> None:
        self._market, self._random, self._true_bars = market, random, 0
        self._copies = [(values, np.empty(values.shape)) for values in market.inputs.arrays()]
        self._walks, self._stays = _noise(*market.inputs.close.shape)

    def after(self, bars: int) -> Market:
        """Keep the first `bars` bars. After them, multiply each input by a random walk and drop members at random."""
        for values, copy in self._copies:
            first, jumps = self._draw(values, bars)
            steps, later = slice(first, first + len(values) - bars), copy[bars:]
            copy[self._true_bars : bars] = values[self._true_bars : bars]
            if jumps is None:
                np.multiply(values[bars:], self._stays[steps], out=later)
            else:
                walk = self._walks if values.ndim == 2 else self._walks[:, 0]
                np.multiply(values[bars:], walk[steps], out=later)
                later *= np.exp(jumps) / walk[first - 1]
        self._true_bars, copies = bars, (copy for _, copy in self._copies)
        inputs = self._market.inputs.map(lambda _: next(copies).view())
        inputs = replace(inputs, features=dict(inputs.features) | self._custom_series(bars))
        return Market(self._market.dates, self._market.symbols, inputs)

    def skip(self, bars: int) -> None:
        """Draw what `after` would, so that a date is altered in the same way whichever others are tested."""
        for values, _ in self._copies:
            self._draw(values, bars)
        self._custom_series(bars)

    def _draw(self, values: Floats, bars: int) -> tuple[int, Floats | None]:
        """Where in the noise to start, and each symbol's first jump, in logs."""
        first = int(self._random.integers(1, len(self._walks) - len(values) + bars))
        is_flags = values is self._market.inputs.members
        return first, None if is_flags else np.where(self._random.integers(2, size=values.shape[1:]), 0.5, -0.5)

    def _custom_series(self, bars: int) -> dict[str, Floats]:
        """One may hold codes, such as a cycle's phases, so it is drawn again from its own values."""
        return {
            name: np.append(values[:bars], self._random.choice(values[np.isfinite(values)], len(values) - bars))
            for name, values in self._market.inputs.features.items()
            if is_custom(name)
        }


@lru_cache(maxsize=2)  # A market, and a few of its symbols.
def _noise(bars: int, symbols: int) -> tuple[Floats, NDArray[np.bool_]]:
    """Draw random walks and membership flags. That is slow, so they are drawn once and each input takes a slice."""
    random, shape = np.random.default_rng(1), (2 * bars, symbols)
    walks = random.normal(0.0, 0.03, shape)
    return np.exp(walks.cumsum(axis=0, out=walks), out=walks), random.random(shape) < 0.7
