"""What the strategy worker can be asked. Each public method is one request."""

import json
from collections.abc import Callable
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd

from rdco_assets.core.errors import CannotRunError, StrategyError
from rdco_assets.core.market import Inputs, Market
from rdco_assets.core.trial import Params
from rdco_assets.core.units import Dates, Floats, Mask
from rdco_assets.strategy import evaluate
from rdco_assets.strategy.contract import Strategy
from rdco_assets.strategy.faults import strategy_code
from rdco_assets.strategy.loader import LoadedStrategy, execute
from rdco_assets.strategy.lookahead import Share, check_lookahead
from rdco_assets.strategy.null_tests import NullResult
from rdco_assets.strategy.thesis import Thesis

# Room for this many more bars is made at a time, as a market grows day by day.
SPARE_BARS = 256


class Session:
    """`restart_clock` gives the code its time limit afresh."""

    market: Market

    def __init__(self, restart_clock: Callable[[], None]) -> None:
        self._restart_clock = restart_clock
        self._loaded: dict[str, LoadedStrategy] = {}
        self._last_source = ""

    def serve(self, market: Market) -> None:
        """Cells share a module for as long as they share a market, so that no state passes from one to another."""
        self.market, self._loaded = market, {}

    def declarations(self, source: str) -> dict[str, Any]:
        """The fields of a `Plugin`, through JSON, which leaves no object of the strategy's own classes."""
        strategy = (loaded := execute(source)).strategy
        with strategy_code():
            version = strategy.metadata.version
            declared = {
                "code_id": loaded.code_id,
                "metadata": {field.name: getattr(strategy.metadata, field.name) for field in fields(strategy.metadata)}
                | {"version": version if type(version) is int else str(version)},
                "grid": loaded.grid,
                "required_features": list(strategy.required_features),
                "features": loaded.features,
                "methods": [name for name in ("weights", "signal", "null_test") if strategy.defines(name)],
                "thesis": asdict(Thesis.of(strategy)) if strategy.is_thesis() else None,
                **{name: getattr(strategy, name) for name in ("mode", "exit_class", "min_symbols")},
            }
            try:
                declared["horizons"] = loaded.horizons()
            except StrategyError as error:
                declared["horizons_fault"] = str(error)
            return dict(json.loads(json.dumps(declared, default=str)))

    def weights(self, source: str, params: Params, first_bar: int, unseen: range) -> Floats:
        return evaluate.target_weights(*self._cell(source, params), first_bar, unseen)

    def null_result(self, source: str, params: Params, as_stated: bool) -> NullResult:
        return (evaluate.stated_null_result if as_stated else evaluate.null_result)(*self._cell(source, params))

    def regimes(self, source: str, params: Params) -> dict[str, Mask]:
        return evaluate.regime_labels(*self._cell(source, params))

    def check_lookahead(self, source: str, params: Params, first_bar: int, dates: int, share: Share) -> None:
        _, market = self._cell(source, params)
        check_lookahead(self._loaded[source], params, market, first_bar, dates, share, self._restart_clock)

    def compute(self, task: Callable[[], object]) -> object:
        """The result of a function of rdco's own."""
        try:
            return task()
        except Exception as error:
            raise CannotRunError(repr(error)) from None

    def begin_days(self, source: str, params: Params, symbols: pd.Index) -> None:
        self._days = _Days(execute(source), params, symbols)
        evaluate.kept_fits.set({})

    def decide(self, dates: Dates, rows: Inputs) -> Floats:
        """Add these bars to those so far, and return the weights at the last."""
        return self._days.decide(dates, rows)

    def _cell(self, source: str, params: Params) -> tuple[Strategy, Market]:
        if source not in self._loaded:
            self._loaded[source] = execute(source)
        if source != self._last_source:  # Another strategy may have cached other values under the same keys.
            self.market, self._last_source = self.market.head(len(self.market.dates)), source
        loaded = self._loaded[source]
        return loaded.cell(params), self.market.with_features(loaded.features)


class _Days:
    """A market that grows, and the cell that decides on it."""

    def __init__(self, loaded: LoadedStrategy, params: Params, symbols: pd.Index) -> None:
        self._loaded, self._params, self._symbols = loaded, params, symbols
        self._dates: list[Dates] = []
        self._arrays: list[Floats] = []

    def decide(self, dates: Dates, rows: Inputs) -> Floats:
        before = len(self._dates[0]) if self._dates else 0
        self._dates = [np.concatenate([*self._dates, dates])]
        bars, stored, self._arrays = before + len(dates), iter(self._arrays), []

        def extended(new: Floats) -> Floats:
            array = next(stored, new[:0])
            if len(array) < bars:
                array = np.concatenate([array, np.full((bars - len(array) + SPARE_BARS, *new.shape[1:]), np.nan)])
            array[before:bars] = new
            self._arrays.append(array)
            return array[:bars]

        market = Market(pd.DatetimeIndex(self._dates[0], name="date"), self._symbols, rows.map(extended))
        cell = self._loaded.cell(self._params)
        # Any other exit class is checked on each step from one day to the next.
        first = bars - 1 if cell.exit_class == "mechanical" or not before else before - 1
        row: Floats = evaluate.target_weights(cell, market.with_features(self._loaded.features), first)[-1]
        return row
