"""Markets that are true up to a date and scrambled after it, for the lookahead check."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.market import ARRAYS, Market
from rdco_assets.core.row_blocks import row_blocks
from rdco_assets.core.units import Floats
from rdco_assets.data.symbols import is_custom
from rdco_assets.strategy.deferred_inputs import DeferredInputs


class AlteredFuture:
    """One copy of a market, which is rewritten for each date in rising order. No copy ever holds the true future."""

    def __init__(self, market: Market, random: np.random.Generator) -> None:
        self._market, self._random = market, random
        self._walks, self._stays = _noise(*market.inputs.close.shape)
        # By an input's place, its copy and how many of the bars there are true.
        self._copies: dict[int, tuple[Floats, int]] = {}

    def after(self, bars: int) -> Market:
        """Keep the first `bars` bars. After them, multiply each input by a random walk and drop members at random."""
        true = self._market.inputs
        altered = [
            partial(self._altered, place, values, bars, *self._draw(values, bars))
            for place, values in enumerate(true.arrays())
        ]
        features = {name: make() for name, make in zip(true.features, altered[len(ARRAYS) :], strict=True)}
        arrays: dict[str, Any] = dict(zip(ARRAYS, altered, strict=False))
        inputs = DeferredInputs(**arrays, features=features | self._custom_series(bars))
        return Market(self._market.dates, self._market.symbols, inputs)

    def skip(self, bars: int) -> None:
        """Draw what `after` would, so that a date is altered in the same way whichever others are tested."""
        for values in self._market.inputs.arrays():
            self._draw(values, bars)
        self._custom_series(bars)

    def _altered(self, place: int, values: Floats, bars: int, first: int, jumps: Floats | None) -> Floats:
        copy, true_bars = self._copies.get(place) or (np.empty(values.shape), 0)
        self._copies[place] = copy, bars
        copy[true_bars:bars] = values[true_bars:bars]
        steps, future, later = slice(first, first + len(values) - bars), values[bars:], copy[bars:]
        if jumps is None:
            np.multiply(future, self._stays[steps], out=later)
        else:
            walk = self._walks if values.ndim == 2 else self._walks[:, 0]
            scale = np.exp(jumps) / walk[first - 1]
            for rows in row_blocks(later):
                np.multiply(future[rows], walk[steps][rows], out=later[rows])
                later[rows] *= scale
        return copy.view()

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
