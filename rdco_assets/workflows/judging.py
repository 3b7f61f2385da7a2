"""Puts every current trial to the gates at today's N, from stored returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from rdco_assets.core.trial import Trial
from rdco_assets.holdout.eligibility import failures
from rdco_assets.storage import tables
from rdco_assets.validation.gates import Entrant, Ruling, judge_surface
from rdco_assets.validation.measurement import Measurement
from rdco_assets.validation.results import GateResult, ranked
from rdco_assets.validation.yardstick import Yardstick
from rdco_assets.workflows.situation import Situation
from rdco_assets.workflows.sweeping import stored_returns
from rdco_assets.workflows.train import Train, current_trials, load_train
from rdco_assets.workspace import Workspace

UNSWEPT = "It is planned but not swept yet. Run `rdco run`."


@dataclass(frozen=True, eq=False)
class Judgement:
    """One surface's rulings, and what they were measured against."""

    rulings: list[Ruling]
    yardstick: Yardstick


def judge_trials(situation: Situation, train: Train, name: str, trials: Sequence[Trial]) -> Judgement:
    """Judge all the current trials of one surface. It changes nothing."""
    workspace, book = situation.workspace, situation.book
    with workspace.warehouse.read() as reader:
        measured = {one.trial_id: one for one in reader.rows(tables.SWEEP_RESULTS, Measurement)}
        returns = stored_returns(reader, [trial.id for trial in trials])
    entrants = [
        Entrant(
            trial,
            book.strategy_of(trial).family,
            book.strategy_of(trial).prior_strength,
            measured.get(trial.id) or Measurement(trial.id, "crashed", UNSWEPT),
            returns.get(trial.id),
        )
        for trial in trials
    ]
    yardstick = Yardstick.of(train.surfaces[name], workspace.config.engine)
    failed = failures(workspace.stores, situation.holdout)
    return Judgement(
        judge_surface(name, entrants, yardstick, book.n, situation.holdout.policy.gates, failed), yardstick
    )


def judge(workspace: Workspace) -> None:
    """Write every gate table in one transaction, so that they always agree."""
    with workspace.lock():
        situation = Situation.of(workspace)
        train = load_train(situation)
        situation = situation.record()
        current = current_trials(situation, train)
        judged = {name: judge_trials(situation, train, name, trials) for name, trials in current.items() if trials}
        rulings = [ruling for judgement in judged.values() for ruling in judgement.rulings]
        results = ranked(_results(situation, train, judged))
        with workspace.warehouse.write() as writer:
            writer.replace(tables.DSR_GATE, (ruling.dsr for ruling in rulings if ruling.dsr))
            writer.replace(tables.PBO_GATE, dict.fromkeys(ruling.pbo for ruling in rulings if ruling.pbo))
            writer.replace(tables.CONFIRMATIONS, (ruling.confirmation for ruling in rulings if ruling.confirmation))
            writer.replace(tables.GATE_FINDINGS, (finding for ruling in rulings for finding in ruling.findings))
            writer.replace(tables.GATE_RESULTS, results)
            writer.replace(tables.SURVIVORS, (result for result in results if result.passed))
            writer.replace(tables.BENCHMARK_RETURNS, [])
            for name, judgement in judged.items():
                writer.insert(tables.BENCHMARK_RETURNS, _benchmark_rows(name, judgement.yardstick))


def _results(situation: Situation, train: Train, judged: Mapping[str, Judgement]) -> list[GateResult]:
    results = {r.entrant.trial.id: GateResult.of(name, r) for name, one in judged.items() for r in one.rulings}
    return [
        results.get(trial.id)
        or GateResult.superseded(trial, situation.book.strategy_of(trial).family, _why_old(trial, train))
        for trial in situation.book.trials.values()
    ]


def _why_old(trial: Trial, train: Train) -> str:
    if trial.train_end != train.feed.end:
        return (
            f"It ran on TRAIN through {trial.train_end}, and TRAIN now ends on {train.feed.end}. It still counts in N."
        )
    return "Its surface, its data or the engine settings have changed since it ran. It still counts in N."


def _benchmark_rows(surface: str, yardstick: Yardstick) -> pl.DataFrame:
    columns = {
        "date": yardstick.dates,
        "cash": yardstick.factors.cash,
        "surface_hold": yardstick.surface_hold,
        "index_hold": yardstick.index_hold,
    }
    return pl.DataFrame(columns).with_columns(surface=pl.lit(surface))
