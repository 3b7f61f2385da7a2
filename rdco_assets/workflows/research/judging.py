"""Puts every current trial to the gates at today's N, from stored returns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from rdco_assets.core.errors import ConfigError, DataError, HoldoutAccessError
from rdco_assets.core.ids import canonical_json
from rdco_assets.core.trial import Trial
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.holdout.query.eligibility import failures
from rdco_assets.storage import tables
from rdco_assets.storage.returns import returns_reader
from rdco_assets.storage.warehouse import Writer
from rdco_assets.strategy.plugin import load
from rdco_assets.validation.gates.funnel import ranked
from rdco_assets.validation.gates.results import UNSWEPT, Confirmation, GateResult
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.gates.surface import Memory, SurfaceGates
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.measure.comparison_portfolio import ComparisonPortfolio, comparison_portfolio
from rdco_assets.validation.measure.measurement import Measurement, ScoredTrial
from rdco_assets.validation.measure.replays import Replays
from rdco_assets.validation.stats.search import Draws
from rdco_assets.workflows.data.train import Train, current_trials, load_train
from rdco_assets.workflows.research import stored_families
from rdco_assets.workflows.research.luck_draws import read_draws, store_draws
from rdco_assets.workflows.research.strategy_files import unlisted_code
from rdco_assets.workflows.research.sweeping import leaking_code, standing_results
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, eq=False)
class SweptTrials:
    """The trials on today's TRAIN and settings, from whose stored results it sets up the gates. It changes nothing."""

    workspace: Workspace
    holdout: HoldoutState
    book: TrialBook
    train: Train

    @classmethod
    def of(cls, state: WorkspaceState, train: Train | None = None) -> "SweptTrials":
        return cls(state.workspace, state.holdout, state.book, train or load_train(state))

    @classmethod
    def as_it_ran(cls, state: WorkspaceState, trial: Trial) -> "SweptTrials | None":
        """A superseded trial's surface alone, on its own TRAIN and settings. None if that can no longer be read."""
        workspace, members = state.workspace, trial.candidate.symbols
        if trial.surface == THESIS_SURFACE or trial.train_end > state.require_train_end():
            return None
        kept = (settings for settings in workspace.config.surfaces.values() if settings.members == members)
        then = {
            "surfaces": {trial.surface: next(kept, None) or SurfaceSettings.of_members(members)},
            "engine": EngineSettings(**trial.candidate.engine),
        }
        state = replace(state, workspace=replace(workspace, config=workspace.config.model_copy(update=then)))
        try:
            train = load_train(state, trial.train_end)
        except (ConfigError, DataError, HoldoutAccessError):  # One of its series has been removed or replaced.
            return None
        return cls.of(state, train) if train.surfaces else None

    @cached_property
    def draws(self) -> Draws:
        return read_draws(self.workspace, self.book)

    @cached_property
    def by_surface(self) -> dict[str, list[Trial]]:
        return current_trials(self.workspace.config, self.book, self.train)

    def surface_of(self, *candidate_ids: str) -> str | None:
        """The surface on which all of these candidates have a current trial."""
        present = {name: {trial.candidate.id for trial in trials} for name, trials in self.by_surface.items()}
        return next((name for name, ids in present.items() if ids.issuperset(candidate_ids)), None)

    def all_gates(self) -> list[SurfaceGates]:
        return [self.gates(name) for name, trials in self.by_surface.items() if trials]

    def comparison_portfolio(self, gates: SurfaceGates) -> ComparisonPortfolio | None:
        config, train = self.workspace.config, self.train
        weights = config.surfaces[gates.surface].comparison
        return comparison_portfolio(weights, train.feed, train.quarantined, gates.benchmarks, config.engine)

    def gates(self, name: str, *, to_show: bool = False) -> SurfaceGates:
        """Gates that are only `to_show` keep few returns in memory, and start from the last run's work on families."""
        workspace, book, surface, trials = self.workspace, self.book, self.train.surfaces[name], self.by_surface[name]
        with workspace.warehouse.read() as reader:
            measured = standing_results(reader, {name: trials}, self.train)
            leaks = leaking_code(reader)
            query = f"SELECT key, returns, tax_drag FROM {tables.REPLAYS} WHERE surface_version = ?"
            replayed = reader.tuples(query, surface.screened_version)
            known = {key: Track(np.array(values), drag) for key, values, drag in replayed}
        scored, standing = [], [trial.id for trial in trials if trial.id in measured]
        returns = returns_reader(workspace.warehouse, standing, keep_all=not to_show)
        for trial in trials:
            rule, result = book.strategy_of(trial), measured.get(trial.id) or Measurement(trial.id, "crashed", UNSWEPT)
            scored.append(ScoredTrial(trial, rule.family, rule.prior_strength, rule.mode, result, returns))
        engine, settings = workspace.config.engine, self.holdout.policy.gates
        replays = Replays(
            surface,
            engine,
            cache(lambda code_id: load(book.strategies[code_id].source, self.workspace.config.sweep)),
            known,
        )
        failed, unlisted = failures(workspace.stores, self.holdout), unlisted_code(workspace, name, book)
        benchmarks = Benchmarks.of(surface, engine)
        gates = SurfaceGates(name, scored, benchmarks, replays, book.n, settings, failed, leaks, unlisted, self.draws)
        gates.memory = _memory(workspace.root)
        if to_show:
            stored_families.recall(workspace.warehouse, gates)
        return gates


@lru_cache(maxsize=4)
def _memory(workspace: Path) -> Memory:
    """A notebook judges again after each new strategy, and a submission before and after its query."""
    return {}


def judge(state: WorkspaceState, train: Train) -> None:
    """Write every gate table in one transaction, so that they always agree."""
    state.record()
    book, current_sweep = state.book, SweptTrials.of(state, train)
    all_gates, draws = current_sweep.all_gates(), current_sweep.draws
    for gates in chain(all_gates, [] if draws.trial_ids else _superseded_gates(state, current_sweep)):
        draws = gates.added_to(draws)
    for gates in all_gates:
        gates.draws = draws
    judged = {gates.judge(scored): gates for gates in all_gates for scored in gates.scored_trials}
    current = {report.scored.trial.id: gates.result(report) for report, gates in judged.items()}
    theses = validating.current_gates(state.workspace, state.holdout, book)
    swept = [
        current.get(key) or GateResult.superseded(trial, book.strategy_of(trial).family, why_superseded(trial, train))
        for key, trial in book.trials.items()
        if trial.surface != THESIS_SURFACE
    ]
    results = ranked([*swept, *validating.results_of(book, theses)])
    findings = (row for report in (*judged, *(thesis.report for thesis in theses)) for row in report.findings)
    with state.workspace.warehouse.write() as writer:
        writer.replace(tables.DSR_GATE, (report.dsr for report in judged if report.dsr))
        if draws is not current_sweep.draws:
            store_draws(state.workspace, writer, draws)
        writer.replace(tables.PBO_GATE, (row for gates in all_gates for row in gates.pbo.values()))
        writer.replace(tables.CONFIRMATIONS, (Confirmation.of(report) for report in judged if report.dsr))
        writer.replace(
            tables.FAMILY_CONFIRMATIONS, (row for gates in all_gates for row in gates.confirmations.values())
        )
        writer.replace(tables.GATE_FINDINGS, tables.GATE_FINDINGS.frame(findings))
        writer.replace(tables.GATE_RESULTS, results)
        writer.replace(tables.SURVIVORS, (result for result in results if result.passed))
        writer.replace(tables.BENCHMARK_RETURNS, [])
        for gates in all_gates:
            _store_series(writer, gates)


def layout_of(trial: Trial) -> tuple[date, tuple[str, ...], str]:
    """The trials that share it are laid out together."""
    return trial.train_end, trial.candidate.symbols, canonical_json(dict(trial.candidate.engine))


def _superseded_gates(state: WorkspaceState, current: SweptTrials) -> Iterator[SurfaceGates]:
    """For a ledger whose trials were judged before draws were kept. Later trials enter them while they are current."""
    today = {trial.id for trials in current.by_surface.values() for trial in trials}
    for trial in {layout_of(trial): trial for key, trial in state.book.trials.items() if key not in today}.values():
        if earlier := SweptTrials.as_it_ran(state, trial):
            yield earlier.gates(trial.surface, to_show=True)


def why_superseded(trial: Trial, train: Train) -> str:
    why = "Its surface, its data or the engine settings have changed since it ran."
    if trial.train_end != train.feed.end:
        why = f"It ran on TRAIN through {trial.train_end}, and TRAIN now ends on {train.feed.end}."
    again = f" `rdco ensemble {trial.candidate.id}` tries it again." if trial.candidate.constituents else ""
    return f"{why} It still counts in N.{again}"


def _store_series(writer: Writer, gates: SurfaceGates) -> None:
    benchmarks, fresh = gates.benchmarks, gates.replays.fresh | stored_families.proofs(gates)
    holds = {
        "date": benchmarks.dates,
        "cash": benchmarks.factors.cash,
        "surface_hold": benchmarks.surface_hold.returns,
        "index_hold": benchmarks.index_hold.returns,
    }
    writer.insert(tables.BENCHMARK_RETURNS, pl.DataFrame(holds).with_columns(surface=pl.lit(gates.surface)))
    rows = [
        (key, gates.replays.surface.screened_version, track.returns.tolist(), track.tax_drag)
        for key, track in fresh.items()
    ]
    writer.insert(tables.REPLAYS, tables.REPLAYS.frame(rows))
