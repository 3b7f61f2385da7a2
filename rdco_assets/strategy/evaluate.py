"""Calls a strategy's methods and validates what they return."""

from contextvars import ContextVar
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.market import Market
from rdco_assets.core.row_blocks import row_blocks, row_sums
from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.core.words import listed
from rdco_assets.strategy.composite import Composite
from rdco_assets.strategy.contract import Strategy
from rdco_assets.strategy.exits import check_exits
from rdco_assets.strategy.faults import strategy_code
from rdco_assets.strategy.null_tests import NullResult

TOLERANCE = 1e-9
MOST_REGIMES = 8
# Mode B is first fitted once this much history exists.
FIRST_FIT_BARS = BARS_PER_YEAR - 1

# While one cell is asked for day after day, the fits so far, by its class and the bar that each trades from.
kept_fits = ContextVar[dict[tuple[type, int], Strategy] | None]("kept_fits", default=None)


def target_weights(cell: Strategy, market: Market, first_bar: int = 0, unseen: range = range(0)) -> Floats:
    """The cell's weights as an array of dates by symbols: zero where missing, not allowed or before `first_bar`.

    In mode B, the bars in `unseen` are cut out of the past that it is fitted on.
    """
    if isinstance(cell, Composite):
        return cell.combined(market, first_bar, unseen)
    weights = np.empty(market.inputs.close.shape)
    with strategy_code():
        spans = _spans(cell, market)
        weights[: max(first_bar, spans[0][0]) if spans else None] = 0.0  # The spans fill the rest.
        for begin, end in spans:
            if end <= first_bar:
                continue
            rule = cell if cell.mode == "A" else _fitted(cell, market.head(begin).without(unseen))
            seen = market if end == len(market.dates) else market.head(end)
            first = max(begin, first_bar)
            frame = rule.weights(seen) if rule.defines("weights") else rule.signals(seen, first)
            _conform(frame, seen, first, weights[first:end])
        check_exits(cell.exit_class, weights, market, TOLERANCE)
        weights *= _allowed(cell, market, first_bar)
    return weights


def last_signal(cell: Strategy, market: Market) -> Floats:
    """What the cell's own `signal` says at the last close, by symbol."""
    last = len(market.dates) - 1
    weights = np.empty((1, len(market.symbols)))
    with strategy_code():
        _conform(cell.signals(market, last), market, last, weights)
        row: Floats = weights[0] * _allowed(cell, market, last)[last]
    return row


def null_result(cell: Strategy, market: Market) -> NullResult:
    """The cell's null test, with anything that is not a finite number as None."""
    result = stated_null_result(cell, market)
    statistic, p_value = (
        figure if figure is not None and np.isfinite(figure) else None for figure in (result.statistic, result.p_value)
    )
    return NullResult(result.claim, statistic, p_value, result.holds and statistic is not None)


def stated_null_result(cell: Strategy, market: Market) -> NullResult:
    """The cell's null test as it gave it, in plain types."""
    with strategy_code():
        result = cell.null_test(market)
        if not isinstance(result, NullResult):
            raise StrategyError(f"`null_test` must return a `NullResult`, not {type(result).__name__}.")
        statistic, p_value = (None if given is None else float(given) for given in (result.statistic, result.p_value))
        return NullResult(format(result.claim), statistic, p_value, bool(result.holds))


def regime_labels(cell: Strategy, market: Market) -> dict[str, NDArray[np.bool_]]:
    """The dates in each of the cell's regimes, in the author's order if the labels are categories. Empty if none."""
    with strategy_code():
        labels = cell.regimes(market)
        if labels is None:
            return {}
        regimes = labels.reindex(market.dates).astype("category")
        if len(regimes.cat.categories) > MOST_REGIMES:
            raise StrategyError(f"`regimes` may use at most {MOST_REGIMES} labels.")
        return {str(label): (regimes == label).to_numpy() for label in regimes.cat.categories}


def _spans(cell: Strategy, market: Market) -> list[tuple[int, int]]:
    """The ranges of bars that one rule trades: all of them, or in mode B each calendar year."""
    bars = len(market.dates)
    if cell.mode == "A":
        return [(0, bars)]
    new_years = np.flatnonzero(np.diff(market.dates.year)) + 1
    starts = [FIRST_FIT_BARS, *(int(bar) for bar in new_years if bar > FIRST_FIT_BARS)]
    return [(begin, end) for begin, end in pairwise([*starts, bars]) if begin < end]


def _fitted(cell: Strategy, past: Market) -> Strategy:
    fits, key = kept_fits.get(), (type(cell), len(past.dates))
    fitted = fits[key] if fits and key in fits else cell.fit(past)
    if not isinstance(fitted, Strategy):
        raise StrategyError(f"`fit` must return a fitted copy of the strategy, not {type(fitted).__name__}.")
    if fits is not None:
        fits[key] = fitted
    return fitted


def _conform(frame: object, market: Market, first: int, weights: Floats) -> None:
    """Validate a strategy's frame of weights, and write its rows from bar `first` on to `weights`."""
    if not isinstance(frame, pd.DataFrame):
        raise StrategyError(f"`weights` must return a DataFrame of dates by symbols, not {type(frame).__name__}.")
    if not (frame.index.equals(market.dates) and frame.columns.equals(market.symbols)):
        if strangers := [str(name) for name in frame.columns if name not in market.symbols]:
            raise StrategyError(f"It gives weight to {listed(strangers)}, which the surface does not have.")
        if frame.index.has_duplicates or not frame.index.isin(market.dates).all():
            raise StrategyError("The rows of its weights must be the market's own dates, each at most once.")
        frame = frame.reindex(index=market.dates, columns=market.symbols)
    values = frame.to_numpy()[first:]
    if values.dtype != np.float64:
        values = frame.iloc[first:].to_numpy(dtype=np.float64, na_value=np.nan)
    negative, levered = np.zeros((2, len(values)), dtype=np.bool_)
    for rows in row_blocks(values):
        given, block = values[rows], weights[rows]
        np.fmax(given, 0.0, out=block)
        if (below := given < -TOLERANCE).any():
            negative[rows] = below.any(axis=1)
        levered[rows] = row_sums(block) > 1 + TOLERANCE
        block[(block <= TOLERANCE) & (block > 0)] = 0.0
    for wrong, fault in (
        (negative, "a negative weight; strategies are long-only"),
        (levered, "weights that sum to more than 1; there is no leverage"),
    ):
        if wrong.any():
            raise StrategyError(f"On {market.dates[first + int(wrong.argmax())]:%Y-%m-%d} it has {fault}.")


def _allowed(cell: Strategy, market: Market, first_bar: int) -> Floats:
    """One where a symbol is a member and in the cell's universe."""
    if not cell.defines("universe"):
        return market.inputs.members
    allowed = market.inputs.members.copy()
    for bar in range(first_bar, len(market.dates)):
        universe = cell.universe(market.dates[bar].date())
        if isinstance(universe, str):
            raise StrategyError(f"`universe` must return a list of symbols, such as [{universe!r}].")
        if universe is not None:
            allowed[bar] *= market.symbols.isin(list(universe))
    return allowed
