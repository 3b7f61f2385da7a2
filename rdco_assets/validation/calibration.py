"""The gates' error rates: the production sweep, gates and verdict rule, run on worlds whose edge is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rdco_assets.core.distributions import normal_quantile
from rdco_assets.core.trial import Trial
from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.data import worlds
from rdco_assets.data.feed import Feed
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.data.surface import Surface
from rdco_assets.data.synthetic import CASH_RATE
from rdco_assets.discovery.plan import grid_trials
from rdco_assets.discovery.sweep import candidate_weights
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.strategy.plugin import Plugin
from rdco_assets.validation.gates.funnel import ranked
from rdco_assets.validation.gates.lookahead import sweep_unchecked
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.stages import Stage
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.measure.replays import Replays
from rdco_assets.validation.verdict.rule import score_candidate
from rdco_assets.validation.verdict.settings import VerdictSettings


@dataclass(frozen=True)
class CalibrationSettings:
    """What is being calibrated."""

    gates: GateSettings
    verdict: VerdictSettings
    engine: EngineSettings
    gap_bars: int


@dataclass(frozen=True)
class WorldOutcome:
    """`stage` is where the trial that got furthest stopped, and None if it survived and was put to the holdout."""

    stage: str | None
    promoted: bool = False


@dataclass(frozen=True)
class Rates:
    """Counts of worlds. `left` has, for each stage, those in which some trial got past it."""

    ir: float
    worlds: int
    reached: int
    promoted: int
    left: dict[Stage, int]

    @classmethod
    def of(cls, ir: float, outcomes: Sequence[WorldOutcome]) -> "Rates":
        left, remaining = {}, len(outcomes)
        for stage in Stage:
            remaining -= sum(outcome.stage == stage for outcome in outcomes)
            left[stage] = remaining
        return cls(ir, len(outcomes), remaining, sum(outcome.promoted for outcome in outcomes), left)


def run_world(world: worlds.World, plugins: Sequence[Plugin], settings: CalibrationSettings) -> WorldOutcome:
    """Search TRAIN with a ledger of this search alone, and put the best survivor to the holdout."""
    dates = world.series[world.benchmark]["date"]
    train_end = dates[-worlds.HOLDOUT_BARS - settings.gap_bars - 1]
    train, whole = (
        Feed.of(world.series, end, world.benchmark, 100 * CASH_RATE).surface(world.members, BARS_PER_YEAR)
        for end in (train_end, dates[-1])
    )
    members = SurfaceSettings(symbols=world.members)
    planned = [
        (plugin, list(grid_trials(plugin, "world", members, train, settings.engine, train_end)))
        for plugin in plugins
        if plugin.min_symbols <= len(world.members)
    ]
    n = sum(len(trials) for _, trials in planned)
    benchmarks = Benchmarks.of(train, settings.engine)
    scored_trials = [
        scored for plugin, trials in planned for scored in _scored_trials(plugin, trials, train, benchmarks)
    ]
    by_code = {plugin.code_id: plugin for plugin in plugins}
    gates = SurfaceGates(
        "world", scored_trials, benchmarks, Replays(train, settings.engine, by_code.__getitem__), n, settings.gates
    )
    gate_reports = {scored.trial.id: gates.judge(scored, go_on=False) for scored in scored_trials}
    best = ranked([GateResult.of("world", gate_report, None) for gate_report in gate_reports.values()])[0]
    gate_report = gate_reports[best.trial_id]
    if not best.passed or (record := gate_report.train_record()) is None:
        return WorldOutcome(best.stage)
    candidate, block = gate_report.scored.candidate, replace(whole, start=len(dates) - worlds.HOLDOUT_BARS)
    every_bar = np.ones(worlds.HOLDOUT_BARS, dtype=np.bool_)
    # All at once, which for a rule with no lookahead gives the weights of a query, hundreds of times as fast.
    weights = candidate_weights(by_code[candidate.code_id], candidate, block)
    card = score_candidate(weights, candidate, block, every_bar, record, n + 1, settings.verdict)
    return WorldOutcome(None, card.passed)


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """A two-sided 95% interval for a share, which unlike the normal one is sound near 0 and 1. Wilson (1927)."""
    z = normal_quantile(0.975)
    centre = (count + z * z / 2) / (total + z * z)
    half = z * np.sqrt(count * (total - count) / total + z * z / 4) / (total + z * z)
    return max(0.0, float(centre - half)), min(1.0, float(centre + half))


def _scored_trials(
    plugin: Plugin, trials: Sequence[Trial], surface: Surface, benchmarks: Benchmarks
) -> list[ScoredTrial]:
    metadata = plugin.metadata
    return [
        ScoredTrial(trial, metadata.family, metadata.prior_strength, plugin.mode, swept.measurement, swept.returns)
        for trial, swept in zip(trials, sweep_unchecked(plugin, trials, surface, benchmarks), strict=True)
    ]
