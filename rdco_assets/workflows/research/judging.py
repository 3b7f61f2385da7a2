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
from rdco_assets.validation.gates.stages import OFF_THE_SWEEP
from rdco_assets.validation.gates.surface import Jury, Ruling
from rdco_assets.validation.measure.benchmarks import Track, Yardstick
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.validation.measure.replays import Replays
from rdco_assets.validation.measure.scored_trial import Entrant
from rdco_assets.workflows.data.train import Train, current_trials, load_train
from rdco_assets.workflows.research.strategy_files import unlisted_code
from rdco_assets.workflows.research.sweeping import leaking_code
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.state import Situation
from rdco_assets.workspace import Workspace

UNSWEPT = "It is planned but not swept yet. Run `rdco run`."


def convene(situation: Situation, train: Train, name: str, trials: Sequence[Trial]) -> Jury:
    """The jury for all the current trials of one surface. It changes nothing."""
    workspace, book, surface = situation.workspace, situation.book, train.surfaces[name]
    with workspace.warehouse.read() as reader:
        measured = {one.trial_id: one for one in reader.rows(tables.SWEEP_RESULTS, Measurement)}
        returns = stored_returns(reader, [trial.id for trial in trials])
        leaks = leaking_code(reader)
        replayed = reader.tuples(
            f"SELECT key, returns, tax_drag FROM {tables.REPLAYS} WHERE surface_version = ?", surface.version
        )
    entrants = [
        Entrant(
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
    failed = failures(workspace.stores, situation.holdout)
    gates, unlisted = situation.holdout.policy.gates, unlisted_code(workspace, name, book)
    return Jury(name, entrants, Yardstick.of(surface, engine), replays, book.n, gates, failed, leaks, unlisted)


def convene_for(situation: Situation, train: Train, candidate_id: str) -> tuple[Jury, Entrant] | None:
    """A candidate's current trial and its jury, if it has such a trial."""
    for name, trials in current_trials(situation, train).items():
        if any(trial.candidate.id == candidate_id for trial in trials):
            jury = convene(situation, train, name, trials)
            return jury, next(entrant for entrant in jury.entrants if entrant.trial.candidate.id == candidate_id)
    return None


def judge(workspace: Workspace) -> None:
    """Write every gate table in one transaction, so that they always agree."""
    with workspace.lock():
        situation = Situation.of(workspace)
        train = load_train(situation)
        situation = situation.record()
        juries = [convene(situation, train, name, own) for name, own in current_trials(situation, train).items() if own]
        judged = {jury: [jury.rule(entrant) for entrant in jury.entrants] for jury in juries}
        rulings = [ruling for own in judged.values() for ruling in own]
        theses = validating.current_rulings(situation)
        results = ranked([*_results(situation, train, judged), *validating.results_of(situation, theses)])
        with workspace.warehouse.write() as writer:
            writer.replace(tables.DSR_GATE, (ruling.dsr for ruling in rulings if ruling.dsr))
            writer.replace(tables.PBO_GATE, (row for jury in juries for row in jury.pbo.values()))
            writer.replace(tables.CONFIRMATIONS, (Confirmation.of(ruling) for ruling in rulings if ruling.dsr))
            writer.replace(tables.FAMILY_CONFIRMATIONS, (row for jury in juries for row in jury.confirmations.values()))
            writer.replace(
                tables.GATE_FINDINGS, (finding for ruling in rulings + theses for finding in ruling.findings)
            )
            writer.replace(tables.GATE_RESULTS, results)
            writer.replace(tables.SURVIVORS, (result for result in results if result.passed))
            writer.replace(tables.BENCHMARK_RETURNS, [])
            for jury in juries:
                _store_series(writer, jury)


def _results(situation: Situation, train: Train, judged: Mapping[Jury, Sequence[Ruling]]) -> list[GateResult]:
    results = {
        ruling.entrant.trial.id: GateResult.of(jury.surface, ruling, jury.pbo.get(ruling.entrant.family))
        for jury, rulings in judged.items()
        for ruling in rulings
    }
    return [
        results.get(trial.id)
        or GateResult.superseded(trial, situation.book.strategy_of(trial).family, why_superseded(trial, train))
        for trial in situation.book.trials.values()
        if trial.surface != OFF_THE_SWEEP
    ]


def why_superseded(trial: Trial, train: Train) -> str:
    why = "Its surface, its data or the engine settings have changed since it ran."
    if trial.train_end != train.feed.end:
        why = f"It ran on TRAIN through {trial.train_end}, and TRAIN now ends on {train.feed.end}."
    again = f" `rdco ensemble {trial.candidate.id}` tries it again." if trial.candidate.constituents else ""
    return f"{why} It still counts in N.{again}"


def _store_series(writer: Writer, jury: Jury) -> None:
    yardstick, fresh = jury.yardstick, jury.replays.fresh
    holds = {
        "date": yardstick.dates,
        "cash": yardstick.factors.cash,
        "surface_hold": yardstick.surface_hold.returns,
        "index_hold": yardstick.index_hold.returns,
    }
    writer.insert(tables.BENCHMARK_RETURNS, pl.DataFrame(holds).with_columns(surface=pl.lit(jury.surface)))
    rows = [(key, jury.replays.surface.version, track.returns.tolist(), track.tax_drag) for key, track in fresh.items()]
    writer.insert(tables.REPLAYS, pl.DataFrame(rows, tables.REPLAYS.schema, orient="row"))
