"""The lookahead check: cutting off or altering every input after a date must not change the weights up to it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rdco_assets.core.errors import LookaheadError, StrategyError
from rdco_assets.core.market import Market
from rdco_assets.core.trial import Params, spell_params
from rdco_assets.core.units import Floats
from rdco_assets.strategy.altered_future import AlteredFuture
from rdco_assets.strategy.composite import Composite
from rdco_assets.strategy.contract import Strategy
from rdco_assets.strategy.evaluate import TOLERANCE, last_signal, target_weights
from rdco_assets.strategy.loader import LoadedStrategy, execute
from rdco_assets.strategy.narrowing import narrow_columns, narrowed, trades_alike
from rdco_assets.strategy.shared_past import sharing_past

DATES_OF_EACH_KIND = 2
# Before a query, which cannot be taken back.
THOROUGH_DATES = 12
MOST_CELLS = 8


@dataclass(frozen=True)
class Share:
    """A cell's place among `turns` sampled cells, which take turns at the dates on a wide market."""

    turn: int = 0
    turns: int = 1


ALL = Share()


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
    share: Share = ALL,
    on_run: Callable[[], None] = lambda: None,
) -> None:
    """Raise `LookaheadError` if a cell's weights from `first_bar` on depend on anything but the past.

    `on_run` is called before each further run of the cell.
    """
    cell = loaded.cell(params)
    if isinstance(cell, Composite):
        for part in cell.constituents:
            check_lookahead(part.plugin, part.params, part.served(market), first_bar, dates_of_each_kind, share, on_run)
        return
    check = _Check(loaded, params, market, first_bar, dates_of_each_kind, on_run)
    columns = narrow_columns(market, check.weights, cell.min_symbols, share.turn) if share.turns > 1 else None
    if columns is None:
        check.run(check.bars)
        return
    own = {*check.telling_bars[share.turn :: share.turns], *check.bars[:1], *check.bars[-1:]}
    try:
        on_run()
        narrow = _Check(
            execute(loaded.source), params, narrowed(market, columns), first_bar, dates_of_each_kind, on_run
        )
        if stands_in := trades_alike(narrow.weights, check.weights[:, columns]):
            narrow.run(narrow.bars)
    except StrategyError as error:  # It may need a symbol that was left out, so the whole market speaks first.
        check.run(check.bars)
        if isinstance(error, LookaheadError):
            raise LookaheadError(f"{error} That is on {len(columns)} of the surface's symbols.") from None
    else:
        check.run(own if stands_in else check.bars, repeat=not stands_in)


class _Check:
    """One cell's weights on one market, and the dates on which to test them."""

    def __init__(
        self,
        loaded: LoadedStrategy,
        params: Params,
        market: Market,
        first_bar: int,
        dates_of_each_kind: int,
        on_run: Callable[[], None],
    ) -> None:
        self._source, self._params, self._market, self._first_bar = loaded.source, params, market, first_bar
        self._cell, self._label, self._on_run = loaded.cell(params), f"{loaded.name}({spell_params(params)})", on_run
        self._random = np.random.default_rng(0)
        self.weights = target_weights(self._cell, market, first_bar)
        self.telling_bars = _telling_bars(self.weights, market.dates, first_bar, dates_of_each_kind, self._random)
        self.bars = sorted(set(self.telling_bars))

    def run(self, bars: Collection[int], *, repeat: bool = True) -> None:
        """Test these bars. Without `repeat`, the cell is run on the same data again only to explain a difference."""
        if repeat:
            self._require_repeatable()
        future = AlteredFuture(self._market, self._random)
        for bar in self.bars:
            if bar not in bars:
                future.skip(bar + 1)
            elif leak := self._leak(bar, future.after(bar + 1)):
                if not repeat:
                    self._require_repeatable()
                raise LookaheadError(self._label + leak)

    def _require_repeatable(self) -> None:
        bars = len(self._market.dates)
        if self._first_change(self._market.head(bars), bars) is not None:
            raise LookaheadError(
                f"{self._label} gives different weights for the same data. Seed its randomness; keep no state."
            )

    def _leak(self, bar: int, altered: Market) -> str | None:
        cell, dates, day = self._cell, altered.dates, f"{altered.dates[bar]:%Y-%m-%d}"
        if cell.mode == "A" and cell.defines("signal"):
            signal = last_signal(self._fresh_cell(), altered.head(bar + 1))
            if _first_difference(self.weights[[bar]], signal[None]) is not None:
                return f": given only data up to {day}, `signal` disagrees with that day's weights."
            if not cell.defines("weights"):
                return None  # Its weights are made of such calls, each of which sees only its own past.
        # No array of these views is part of one with the true future, and each has a cache that goes with it.
        for how, length in (("cut off", bar + 1), ("altered", len(dates))):
            if (moved := self._first_change(altered.head(length), bar + 1)) is not None:
                return (
                    f" looks ahead: its weights on {dates[moved]:%Y-%m-%d} change when the data after {day} is {how}. "
                    "Look for a negative shift, a backward fill or a whole-sample statistic."
                )
        return None

    def _first_change(self, market: Market, bars: int) -> int | None:
        with sharing_past(market, self._market, bars):
            weights = target_weights(self._fresh_cell(), market, self._first_bar)
        return _first_difference(self.weights[:bars], weights[:bars])

    def _fresh_cell(self) -> Strategy:
        """Load the cell from a new copy of its module, so that nothing cached from the whole market hides a peek."""
        self._on_run()
        return execute(self._source).cell(self._params)


def _telling_bars(
    weights: Floats, dates: pd.DatetimeIndex, first_bar: int, each: int, random: np.random.Generator
) -> list[int]:
    """Sample the bars to test, kind by kind: buys, sells, the largest changes, starts of months and weeks, and any."""
    bars = np.arange(first_bar + 1, len(weights) - 1)
    change = np.diff(weights[first_bar:-1], axis=0)
    month, weekday = dates.month.to_numpy(), dates.day_of_week.to_numpy()
    kinds = (
        bars[(change > TOLERANCE).any(axis=1)],
        bars[(change < -TOLERANCE).any(axis=1)],
        bars[np.argsort(np.abs(change, out=change).sum(axis=1), kind="stable")[-4 * each :]],
        bars[month[bars] != month[bars - 1]],
        bars[weekday[bars] < weekday[bars - 1]],
        bars,
    )
    return [int(bar) for kind in kinds for bar in random.permutation(kind)[:each]]


def _first_difference(one: Floats, other: Floats) -> int | None:
    if not (unequal := one != other).any():
        return None
    rows = np.flatnonzero(unequal.any(axis=1))
    rows = rows[(np.abs(one[rows] - other[rows]) > TOLERANCE).any(axis=1)]
    return int(rows[0]) if len(rows) else None
