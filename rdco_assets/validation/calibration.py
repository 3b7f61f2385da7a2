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
from rdco_assets.strategy.plugin import Plugin, load
from rdco_assets.validation import tuning
from rdco_assets.validation.gates.funnel import ranked
from rdco_assets.validation.gates.lookahead import sweep_unchecked
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.stages import Stage
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.measure.replays import Replays
from rdco_assets.validation.stats.search import Draws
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
    """`stage` is where the trial that got furthest stopped, and None if it survived and was put to the holdout.

    `irs` are those of the grids' trials on TRAIN, in the same order in every world.
    """

    stage: str | None
    promoted: bool = False
    irs: tuple[float, ...] = ()


@dataclass(frozen=True)
class Rates:
    """Counts of worlds. `left` has, for each stage, those in which some trial got past it."""

    ir: float
    worlds: int
    reached: int
    promoted: int
    left: dict[Stage, int]
    attainable_ir: float | None

    @classmethod
    def of(cls, ir: float, outcomes: Sequence[WorldOutcome]) -> "Rates":
        left, remaining = {}, len(outcomes)
        for stage in Stage:
            remaining -= sum(outcome.stage == stage for outcome in outcomes)
            left[stage] = remaining
        promoted = sum(outcome.promoted for outcome in outcomes)
        return cls(ir, len(outcomes), remaining, promoted, left, attainable_ir([own.irs for own in outcomes]))


def attainable_ir(irs: Sequence[Sequence[float]]) -> float | None:
    """The mean IR after costs of the grids' best cell, from worlds by trials. None with fewer than two worlds.

    The cell is picked on every other world and measured on the rest, both ways round, so that picking adds nothing.
    """
    if len(irs) < 2 or not irs[0]:
        return None
    even, odd = np.mean(irs[::2], axis=0), np.mean(irs[1::2], axis=0)
    return float(even[odd.argmax()] + odd[even.argmax()]) / 2


@dataclass(frozen=True, eq=False)
class SweptWorld:
    """A world's search, with a ledger of that alone. `block` has all its bars, and scores those of the holdout."""

    grid_trials: Sequence[ScoredTrial]
    tuned_trials: Sequence[ScoredTrial]
    replays: Replays
    block: Surface

    @classmethod
    def of(cls, world: worlds.World, plugins: Sequence[Plugin], settings: CalibrationSettings) -> "SweptWorld":
        dates = world.series[world.benchmark]["date"]
        train_end = dates[-worlds.HOLDOUT_BARS - settings.gap_bars - 1]
        train, whole = (
            Feed.of(world.series, end, world.benchmark, 100 * CASH_RATE).surface(world.members, BARS_PER_YEAR)
            for end in (train_end, dates[-1])
        )
        members, benchmarks = SurfaceSettings(symbols=world.members), Benchmarks.of(train, settings.engine)

        def grid(plugin: Plugin) -> list[Trial]:
            return list(grid_trials(plugin, "world", members, train, settings.engine, train_end))

        able = [plugin for plugin in plugins if plugin.min_symbols <= len(world.members)]
        swept = [scored for plugin in able for scored in _scored_trials(plugin, grid(plugin), train, benchmarks)]
        tuned: list[ScoredTrial] = []
        if world.is_tuned:
            able.append(rule := load(tuning.SOURCE, able[0].limits))
            tuned += tuning.tuned_trials(grid(rule)[0], lambda own: _scored_trials(rule, [own], train, benchmarks)[0])
        replays = Replays(train, settings.engine, {plugin.code_id: plugin for plugin in able}.__getitem__)
        return cls(swept, tuned, replays, replace(whole, start=len(dates) - worlds.HOLDOUT_BARS))

    def gates(self, settings: GateSettings) -> SurfaceGates:
        trials, replays = [*self.grid_trials, *self.tuned_trials], self.replays
        benchmarks = Benchmarks.of(replays.surface, replays.engine)
        gates = SurfaceGates("world", trials, benchmarks, replays, len(trials), settings)
        gates.draws = gates.added_to(Draws())
        return gates

    def outcome(self, gates: SurfaceGates, verdict: VerdictSettings) -> WorldOutcome:
        """Judge every trial, and put the best survivor to the holdout."""
        irs = tuple(scored.measurement.ir or 0.0 for scored in self.grid_trials)
        reports = {scored.trial.id: gates.judge(scored, go_on=False) for scored in gates.scored_trials}
        best = ranked([GateResult.of("world", report, None) for report in reports.values()])[0]
        if not best.passed or (record := gates.train_record(reports[best.trial_id])) is None:
            return WorldOutcome(best.stage, irs=irs)
        candidate, every_bar = reports[best.trial_id].scored.candidate, np.ones(worlds.HOLDOUT_BARS, dtype=np.bool_)
        # All at once, which for a rule with no lookahead gives the weights of a query, hundreds of times as fast.
        weights = candidate_weights(self.replays.plugin_of(candidate.code_id), candidate, self.block)
        card = score_candidate(weights, candidate, self.block, every_bar, record, gates.ledger_n + 1, verdict)
        return WorldOutcome(None, card.passed, irs)


def run_world(world: worlds.World, plugins: Sequence[Plugin], settings: CalibrationSettings) -> WorldOutcome:
    swept = SweptWorld.of(world, plugins, settings)
    return swept.outcome(swept.gates(settings.gates), settings.verdict)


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
