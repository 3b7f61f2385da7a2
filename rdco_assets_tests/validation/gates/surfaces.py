"""Sweeps and judges strategies on a surface, with no workspace."""

from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.discovery.plan import grid_trials
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.strategy.plugin import load
from rdco_assets.validation.gates.lookahead import screen
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.measure.replays import Replays

INDEPENDENT = GateSettings(rule="independent")


def gates_of(source, surface, *, horizons=("daily",), engine=None, settings=None, n=None):
    plugin, engine = load(source), engine or EngineSettings()
    metadata, listed = plugin.metadata, SurfaceSettings(symbols=surface.tape.symbols, horizons=horizons)
    trials = list(grid_trials(plugin, "test", listed, surface, engine, surface.tape.dates[-1].item()))
    benchmarks = Benchmarks.of(surface, engine)
    scored_trials = [
        ScoredTrial(trial, metadata.family, metadata.prior_strength, plugin.mode, swept.measurement, swept.returns)
        for trial, swept in zip(trials, screen(plugin, trials, surface, benchmarks, n or len(trials)), strict=True)
    ]
    replays = Replays(surface, engine, lambda _: plugin)
    gates = SurfaceGates("test", scored_trials, benchmarks, replays, n or len(trials), settings or GateSettings())
    gates.draws = gates.added_to(gates.draws)
    return gates


def stops(gates):
    """The stage at which each trial stopped; None for a survivor."""
    return [gates.judge(scored).stop for scored in gates.scored_trials]


def finding(gates, stage, position=0):
    return gates.judge(gates.scored_trials[position]).stages[stage]
