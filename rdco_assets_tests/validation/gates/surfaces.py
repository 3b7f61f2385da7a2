"""Sweeps and judges strategies on a surface, with no workspace."""

from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.discovery.plan import grid_trials
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.strategy.loader import load
from rdco_assets.validation.gates.lookahead import screen
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.surface import Jury
from rdco_assets.validation.measure.benchmarks import Yardstick
from rdco_assets.validation.measure.replays import Replays
from rdco_assets.validation.measure.scored_trial import Entrant


def jury_of(source, surface, *, horizons=("daily",), engine=None, settings=None, n=None):
    plugin, engine = load(source), engine or EngineSettings()
    metadata, listed = plugin.strategy.metadata, SurfaceSettings(symbols=surface.tape.symbols, horizons=horizons)
    trials = list(grid_trials(plugin, "test", listed, surface, engine, surface.tape.dates[-1].item()))
    yardstick = Yardstick.of(surface, engine)
    entrants = [
        Entrant(trial, metadata.family, metadata.prior_strength, plugin.strategy.mode, swept.measurement, swept.returns)
        for trial, swept in zip(trials, screen(plugin, trials, surface, yardstick, len(trials)), strict=True)
    ]
    replays = Replays(surface, engine, lambda _: plugin)
    return Jury("test", entrants, yardstick, replays, n or len(trials), settings or GateSettings())


def stops(jury):
    """The stage at which each trial stopped; None for a survivor."""
    return [stop.stage if (stop := jury.rule(entrant).stop) else None for entrant in jury.entrants]


def finding(jury, stage, position=0):
    return next(one for one in jury.rule(jury.entrants[position]).findings if one.stage == stage)
