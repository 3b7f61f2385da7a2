"""Runs cells through the engine."""

from collections.abc import Sequence

from rdco_assets.core.trial import Candidate
from rdco_assets.core.units import Floats
from rdco_assets.data.surface import Surface
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import Backtest, simulate
from rdco_assets.strategy.evaluate import target_weights
from rdco_assets.strategy.loader import Plugin


def candidate_weights(plugin: Plugin, candidate: Candidate, surface: Surface, unseen: range = range(0)) -> Floats:
    """The cell's weights, from the close before the first scored bar on."""
    market = surface.market.with_features(plugin.features)
    return target_weights(plugin.cell(candidate.params), market, surface.start - 1, unseen)


def backtest_horizons(plugin: Plugin, horizons: Sequence[Candidate], surface: Surface) -> list[Backtest]:
    """Backtest candidates that are one cell at different horizons, and so share their weights."""
    weights = candidate_weights(plugin, horizons[0], surface)
    return [
        simulate(surface.tape, weights, candidate.horizon, EngineSettings(**candidate.engine), surface.start)
        for candidate in horizons
    ]
