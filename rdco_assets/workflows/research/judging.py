"""Puts every current trial to the gates at today's N, from stored returns."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl

from rdco_assets.core.trial import Trial
from rdco_assets.holdout.query.eligibility import failures
from rdco_assets.storage import tables
from rdco_assets.storage.returns import stored_returns
from rdco_assets.storage.warehouse import Writer
from rdco_assets.strategy.loader import load
from rdco_assets.validation.gates.results import Confirmation, GateResult, ranked
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.gates.surface import GateReport, SurfaceGates
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.validation.measure.replays import Replays
from rdco_assets.validation.measure.scored_trial import ScoredTrial
from rdco_assets.workflows.data.train import Train, current_trials, load_train
from rdco_assets.workflows.research.strategy_files import unlisted_code
from rdco_assets.workflows.research.sweeping import leaking_code
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

UNSWEPT = "It is planned but not swept yet. Run `rdco run`."


def surface_gates(state: WorkspaceState, train: Train, name: str, trials: Sequence[Trial]) -> SurfaceGates:
    """The gates for all the current trials of one surface. It changes nothing."""
    workspace, book, surface = state.workspace, state.book, train.surfaces[name]
    with workspace.warehouse.read() as reader:
        measured = {measurement.trial_id: measurement for measurement in reader.rows(tables.SWEEP_RESULTS, Measurement)}
        returns = stored_returns(reader, [trial.id for trial in trials])
        leaks = leaking_code(reader)
        replayed = reader.tuples(
            f"SELECT key, returns, tax_drag FROM {tables.REPLAYS} WHERE surface_version = ?", surface.version
        )
    scored_trials = [
        ScoredTrial(
            trial,
            book.strategy_of(trial).family,
            book.strategy_of(trial).prior_strength,
            book.strategy_of(trial).mode,
            measured.get(trial.id) or Measurement(trial.id, "crashed", UNSWEPT),
            returns.get(trial.id, np.empty(0)),
        )
        for trial in trials
    ]
    engine, known = workspace.config.engine, {key: Track(np.array(values), drag) for key, values, drag in replayed}
    replays = Replays(surface, engine, cache(lambda code_id: load(book.strategies[code_id].source)), known)
    failed = failures(workspace.stores, state.holdout)
    gates, unlisted = state.holdout.policy.gates, unlisted_code(workspace, name, book)
    return SurfaceGates(
        name, scored_trials, Benchmarks.of(surface, engine), replays, book.n, gates, failed, leaks, unlisted
    )


def gates_for(state: WorkspaceState, train: Train, candidate_id: str) -> tuple[SurfaceGates, ScoredTrial] | None:
    """A candidate's current trial and its gates, if it has such a trial."""
    for name, trials in current_trials(state, train).items():
        if any(trial.candidate.id == candidate_id for trial in trials):
            gates = surface_gates(state, train, name, trials)
            return gates, next(scored for scored in gates.scored_trials if scored.trial.candidate.id == candidate_id)
    return None


def judge(workspace: Workspace) -> None:
    """Write every gate table in one transaction, so that they always agree."""
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        train = load_train(state)
        state = state.record()
        all_gates = [
            surface_gates(state, train, name, own) for name, own in current_trials(state, train).items() if own
        ]
        judged = {gates: [gates.judge(scored) for scored in gates.scored_trials] for gates in all_gates}
        gate_reports = [gate_report for own in judged.values() for gate_report in own]
        theses = validating.current_reports(state)
        results = ranked([*_results(state, train, judged), *validating.results_of(state, theses)])
        with workspace.warehouse.write() as writer:
            writer.replace(tables.DSR_GATE, (gate_report.dsr for gate_report in gate_reports if gate_report.dsr))
            writer.replace(tables.PBO_GATE, (row for gates in all_gates for row in gates.pbo.values()))
            writer.replace(
                tables.CONFIRMATIONS, (Confirmation.of(gate_report) for gate_report in gate_reports if gate_report.dsr)
            )
            writer.replace(
                tables.FAMILY_CONFIRMATIONS, (row for gates in all_gates for row in gates.confirmations.values())
            )
            writer.replace(
                tables.GATE_FINDINGS,
                (finding for gate_report in gate_reports + theses for finding in gate_report.findings),
            )
            writer.replace(tables.GATE_RESULTS, results)
            writer.replace(tables.SURVIVORS, (result for result in results if result.passed))
            writer.replace(tables.BENCHMARK_RETURNS, [])
            for gates in all_gates:
                _store_series(writer, gates)


def _results(
    state: WorkspaceState, train: Train, judged: Mapping[SurfaceGates, Sequence[GateReport]]
) -> list[GateResult]:
    results = {
        gate_report.scored.trial.id: GateResult.of(gates.surface, gate_report, gates.pbo.get(gate_report.scored.family))
        for gates, gate_reports in judged.items()
        for gate_report in gate_reports
    }
    return [
        results.get(trial.id)
        or GateResult.superseded(trial, state.book.strategy_of(trial).family, why_superseded(trial, train))
        for trial in state.book.trials.values()
        if trial.surface != THESIS_SURFACE
    ]


def why_superseded(trial: Trial, train: Train) -> str:
    why = "Its surface, its data or the engine settings have changed since it ran."
    if trial.train_end != train.feed.end:
        why = f"It ran on TRAIN through {trial.train_end}, and TRAIN now ends on {train.feed.end}."
    again = f" `rdco ensemble {trial.candidate.id}` tries it again." if trial.candidate.constituents else ""
    return f"{why} It still counts in N.{again}"


def _store_series(writer: Writer, gates: SurfaceGates) -> None:
    benchmarks, fresh = gates.benchmarks, gates.replays.fresh
    holds = {
        "date": benchmarks.dates,
        "cash": benchmarks.factors.cash,
        "surface_hold": benchmarks.surface_hold.returns,
        "index_hold": benchmarks.index_hold.returns,
    }
    writer.insert(tables.BENCHMARK_RETURNS, pl.DataFrame(holds).with_columns(surface=pl.lit(gates.surface)))
    rows = [
        (key, gates.replays.surface.version, track.returns.tolist(), track.tax_drag) for key, track in fresh.items()
    ]
    writer.insert(tables.REPLAYS, pl.DataFrame(rows, tables.REPLAYS.schema, orient="row"))
