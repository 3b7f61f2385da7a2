"""Sweeps a strategy's trials under the lookahead check, and measures each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from rdco_assets.core.errors import LookaheadError, StrategyError
from rdco_assets.core.trial import Trial
from rdco_assets.core.units import Floats
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.sweep import backtest_horizons
from rdco_assets.strategy.evaluate import null_result
from rdco_assets.strategy.loader import Plugin
from rdco_assets.strategy.lookahead import check_lookahead, sample_cells
from rdco_assets.validation.dsr_gate import deflated
from rdco_assets.validation.measurement import Measurement, Status, measure
from rdco_assets.validation.settings import LOWEST_DSR_BAR
from rdco_assets.validation.yardstick import Yardstick


@dataclass(frozen=True, eq=False)
class Swept:
    """A trial's measurement, and its daily net returns, which are empty if it did not run."""

    measurement: Measurement
    returns: Floats = field(default_factory=lambda: np.empty(0))


def screen(plugin: Plugin, trials: Sequence[Trial], surface: Surface, yardstick: Yardstick, n: int) -> Iterator[Swept]:
    """Yield each trial's result as it is computed. `n` is the ledger's N.

    A sample of cells is checked for lookahead first, and a leak culls all the trials. A sample can miss the one cell
    that leaks, which is the very cell that would win, so every cell that could ever pass Gate 1 is checked too.
    """
    market, first_bar = surface.market.with_features(plugin.features), surface.start - 1
    cells, cleared = _by_cell(trials), []
    for params in sample_cells([horizons[0].candidate.params for horizons in cells]):
        try:
            check_lookahead(plugin, params, market, first_bar)
            cleared.append(params)
        except LookaheadError as error:
            yield from culled(trials, error)
            return
        except StrategyError:
            continue  # A cell that raises fails alone, when its turn comes.

    for horizons in cells:
        params, results = horizons[0].candidate.params, _sweep_cell(plugin, horizons, surface, yardstick)
        if params not in cleared and any((deflated(one.measurement, n) or 0) >= LOWEST_DSR_BAR for one in results):
            try:
                check_lookahead(plugin, params, market, first_bar)
            except StrategyError as error:
                results = culled(horizons, error)
        yield from results


def sweep_unchecked(plugin: Plugin, trials: Sequence[Trial], surface: Surface, yardstick: Yardstick) -> list[Swept]:
    """The sweep alone, for calibration, which checks a strategy once and then runs it on many worlds."""
    return [swept for horizons in _by_cell(trials) for swept in _sweep_cell(plugin, horizons, surface, yardstick)]


def culled(trials: Sequence[Trial], error: StrategyError) -> list[Swept]:
    """The results of trials whose strategy failed. They still count in N."""
    status: Status = "lookahead" if isinstance(error, LookaheadError) else "crashed"
    retry = isinstance(error.__cause__, ImportError | OSError)
    return [Swept(Measurement(trial.id, status, str(error), retry)) for trial in trials]


def _by_cell(trials: Sequence[Trial]) -> list[list[Trial]]:
    return [list(horizons) for _, horizons in groupby(trials, key=lambda trial: trial.candidate.params)]


def _sweep_cell(plugin: Plugin, horizons: Sequence[Trial], surface: Surface, yardstick: Yardstick) -> list[Swept]:
    try:
        backtests = backtest_horizons(plugin, [trial.candidate for trial in horizons], surface)
        null = null_result(plugin.cell(horizons[0].candidate.params), surface.market.with_features(plugin.features))
    except StrategyError as error:
        return culled(horizons, error)
    return [
        Swept(measure(trial.id, backtest, null, yardstick), backtest.returns)
        for trial, backtest in zip(horizons, backtests, strict=True)
    ]
