"""Sweeps a strategy's trials under the lookahead check, and measures each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from rdco_assets.core.errors import LookaheadError, StrategyError
from rdco_assets.core.market import Market
from rdco_assets.core.trial import Params, Trial
from rdco_assets.core.units import Floats
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.sweep import backtest_horizons
from rdco_assets.strategy.evaluate import null_result, target_weights
from rdco_assets.strategy.loader import Plugin
from rdco_assets.strategy.lookahead import check_lookahead, sample_cells
from rdco_assets.validation.dsr_gate import deflated
from rdco_assets.validation.measurement import Measurement, measure
from rdco_assets.validation.settings import LOWEST_DSR_BAR
from rdco_assets.validation.yardstick import Yardstick


@dataclass(frozen=True, eq=False)
class Swept:
    """A trial's measurement, and its daily net returns if it ran."""

    measurement: Measurement
    returns: Floats | None = None


def screen(plugin: Plugin, trials: Sequence[Trial], surface: Surface, yardstick: Yardstick, n: int) -> Iterator[Swept]:
    """Yield each trial's result as it is computed. `n` is the ledger's N.

    A sample of cells is checked for lookahead first, and a failure culls all the trials. A sample can miss the one cell
    that leaks, which is the very cell that would win, so every cell that could ever pass Gate 1 is checked too.
    """
    market = surface.market.with_features(plugin.strategy.required_features)
    cells = [list(horizons) for _, horizons in groupby(trials, key=lambda trial: trial.candidate.params)]
    sample = sample_cells([horizons[0].candidate.params for horizons in cells])
    try:
        for params in sample:
            if _runs(plugin, params, market, surface.start - 1):
                check_lookahead(plugin, params, market, surface.start - 1)
    except StrategyError as error:
        yield from culled(trials, error)
        return

    for horizons in cells:
        params = horizons[0].candidate.params
        try:
            backtests = backtest_horizons(plugin, [trial.candidate for trial in horizons], surface)
            null = null_result(plugin.cell(params), market)
            results = [
                Swept(measure(trial.id, backtest, null, yardstick), backtest.returns)
                for trial, backtest in zip(horizons, backtests, strict=True)
            ]
            if params not in sample and any((deflated(r.measurement, n) or 0) >= LOWEST_DSR_BAR for r in results):
                check_lookahead(plugin, params, market, surface.start - 1)
        except StrategyError as error:
            results = culled(horizons, error)
        yield from results


def culled(trials: Sequence[Trial], error: StrategyError) -> list[Swept]:
    """The results of trials whose strategy failed. They still count in N."""
    return [
        Swept(Measurement(trial.id, "lookahead" if isinstance(error, LookaheadError) else "crashed", str(error)))
        for trial in trials
    ]


def _runs(plugin: Plugin, params: Params, market: Market, first_bar: int) -> bool:
    """A cell that cannot run at all fails alone, when its turn comes."""
    try:
        target_weights(plugin.cell(params), market, first_bar)
    except StrategyError:
        return False
    return True
