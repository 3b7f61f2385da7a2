"""The lookahead check: cutting off or altering every input after a date must not change the weights up to it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdco_assets.core.errors import LookaheadError
from rdco_assets.core.market import Market
from rdco_assets.core.trial import Params, spell_params
from rdco_assets.core.units import Floats
from rdco_assets.data.symbols import is_custom
from rdco_assets.strategy.composite import Composite
from rdco_assets.strategy.contract import Strategy
from rdco_assets.strategy.evaluate import TOLERANCE, last_signal, target_weights
from rdco_assets.strategy.loader import LoadedStrategy, execute

DATES_OF_EACH_KIND = 2
# Before a query, which cannot be taken back.
THOROUGH_DATES = 12
MOST_CELLS = 8


def sample_cells(cells: Sequence[Params]) -> list[Params]:
    """A few cells that between them hold as many of the parameters' values as possible."""
    unseen = {item for params in cells for item in params.items()}
    sample = list(cells[:1])
    while sample and len(sample) < MOST_CELLS and (unseen := unseen - set(sample[-1].items())):
        sample.append(max(reversed(cells), key=lambda params: len(unseen & set(params.items()))))
    return sample


def check_lookahead(
    loaded: LoadedStrategy,
    params: Params,
    market: Market,
    first_bar: int,
    dates_of_each_kind: int = DATES_OF_EACH_KIND,
    on_run: Callable[[], None] = lambda: None,
) -> None:
    """Raise `LookaheadError` if a cell's weights from `first_bar` on depend on anything but the past.

    `on_run` is called before each further run of the cell.
    """

    def fresh_cell() -> Strategy:
        """Load the cell from a new copy of its module, so that nothing cached from the whole market hides a peek."""
        on_run()
        return execute(loaded.source).cell(params)

    cell = loaded.cell(params)
    if isinstance(cell, Composite):
        for part in cell.constituents:
            check_lookahead(part.plugin, part.params, part.served(market), first_bar, dates_of_each_kind, on_run)
        return
    label = f"{loaded.name}({spell_params(params)})"
    weights = target_weights(cell, market, first_bar)
    again = target_weights(fresh_cell(), _cut(market, len(market.dates)), first_bar)
    if _first_difference(weights, again) is not None:
        raise LookaheadError(f"{label} gives different weights for the same data. Seed its randomness; keep no state.")

    random = np.random.default_rng(0)
    for bar in _telling_bars(weights, market.dates, first_bar, dates_of_each_kind, random):
        day = f"{market.dates[bar]:%Y-%m-%d}"
        altered = _altered(market, bar + 1, random)
        past = altered.head(bar + 1)  # These views hold no reference to the true future.
        if cell.mode == "A" and cell.defines("signal"):
            if _first_difference(weights[[bar]], last_signal(fresh_cell(), past)[None]) is not None:
                raise LookaheadError(
                    f"{label}: given only data up to {day}, `signal` disagrees with that day's weights."
                )
            if not cell.defines("weights"):
                continue  # Its weights are made of such calls, each of which sees only its own past.
        for how, changed in (("cut off", past), ("altered", altered)):
            moved = _first_difference(weights[: bar + 1], target_weights(fresh_cell(), changed, first_bar)[: bar + 1])
            if moved is not None:
                raise LookaheadError(
                    f"{label} looks ahead: its weights on {market.dates[moved]:%Y-%m-%d} change when the data after "
                    f"{day} is {how}. Look for a negative shift, a backward fill or a whole-sample statistic."
                )


def _telling_bars(
    weights: Floats, dates: pd.DatetimeIndex, first_bar: int, each: int, random: np.random.Generator
) -> list[int]:
    """Sample the bars to test: buys, sells, the largest changes, starts of months and weeks, and any others."""
    bars = np.arange(first_bar + 1, len(weights) - 1)
    change = weights[bars] - weights[bars - 1]
    month, weekday = dates.month.to_numpy(), dates.day_of_week.to_numpy()
    kinds = (
        bars[(change > TOLERANCE).any(axis=1)],
        bars[(change < -TOLERANCE).any(axis=1)],
        bars[np.argsort(np.abs(change).sum(axis=1), kind="stable")[-4 * each :]],
        bars[month[bars] != month[bars - 1]],
        bars[weekday[bars] < weekday[bars - 1]],
        bars,
    )
    return sorted({int(bar) for kind in kinds for bar in random.permutation(kind)[:each]})


def _first_difference(one: Floats, other: Floats) -> int | None:
    rows = np.flatnonzero((one != other).any(axis=1))
    rows = rows[(np.abs(one[rows] - other[rows]) > TOLERANCE).any(axis=1)]
    return int(rows[0]) if len(rows) else None


def _cut(market: Market, bars: int) -> Market:
    """The first bars as copies, which unlike views hold no reference to the rest."""
    return Market(market.dates[:bars], market.symbols, market.inputs.map(lambda values: values[:bars].copy()))


def _altered(market: Market, bars: int, random: np.random.Generator) -> Market:
    """Keep the first `bars` bars. After them, multiply each input by a random walk and drop members at random."""

    walks, stays = market.cached(_noise, lambda: _noise(*market.inputs.close.shape))
    later = len(market.dates) - bars

    def scramble(values: Floats) -> Floats:
        altered, first = np.empty(values.shape), random.integers(1, len(walks) - later)
        altered[:bars] = values[:bars]
        if values is market.inputs.members:
            np.multiply(values[bars:], stays[first : first + later], out=altered[bars:])
            return altered
        walk = walks if values.ndim == 2 else walks[:, 0]
        np.multiply(values[bars:], walk[first : first + later], out=altered[bars:])
        altered[bars:] *= np.exp(random.choice([-0.5, 0.5], values.shape[1:])) / walk[first - 1]
        return altered

    inputs = market.inputs.map(scramble)
    # A custom series may hold codes, such as a cycle's phases, so it is drawn again from its own values.
    features = dict(inputs.features) | {
        name: np.concatenate([values[:bars], random.choice(values[np.isfinite(values)], len(values) - bars)])
        for name, values in market.inputs.features.items()
        if is_custom(name)
    }
    return Market(market.dates, market.symbols, replace(inputs, features=features))


def _noise(bars: int, symbols: int) -> tuple[Floats, NDArray[np.bool_]]:
    """Draw random walks and membership flags. That is slow, so they are drawn once and each input takes a slice."""
    random, shape = np.random.default_rng(1), (2 * bars, symbols)
    return np.exp(random.normal(0.0, 0.03, shape).cumsum(axis=0)), random.random(shape) < 0.7
