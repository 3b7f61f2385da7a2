"""`rdco thesis validate`: a thesis's one trial, off the sweep. It is cheap, so it is judged afresh whenever asked."""

from dataclasses import dataclass, replace

import numpy as np

from rdco_assets.core.errors import HoldoutAccessError, RefusedError, StrategyError
from rdco_assets.core.ids import content_id
from rdco_assets.core.trial import Trial
from rdco_assets.core.units import Floats
from rdco_assets.core.words import counted, listed
from rdco_assets.data.feed import Feed
from rdco_assets.data.surface import Surface
from rdco_assets.holdout.feeds.train import train_feed
from rdco_assets.holdout.ledger.anchor_records import AnchorRecorded, as_dated
from rdco_assets.holdout.ledger.trials import TrialsPlanned
from rdco_assets.holdout.query.eligibility import failures
from rdco_assets.storage import tables
from rdco_assets.strategy.null_tests import NullResult
from rdco_assets.validation.gates import thesis as thesis_gates
from rdco_assets.validation.gates.dsr import judge_dsr
from rdco_assets.validation.gates.results import GateResult, TrialRow
from rdco_assets.validation.gates.stages import OFF_THE_SWEEP, Finding
from rdco_assets.validation.gates.surface import Ruling
from rdco_assets.validation.measure.benchmarks import Mask
from rdco_assets.validation.measure.measurement import measure
from rdco_assets.validation.measure.scored_trial import Entrant
from rdco_assets.validation.measure.thesis_backtest import thesis_backtest, thesis_yardstick
from rdco_assets.validation.verdict.blacklist import Residuals, blacklist_finding, blacklisting
from rdco_assets.workflows.data.train import judge_quality, serve
from rdco_assets.workflows.research.theses.registry import FrozenThesis, find, frozen_copy, unrecorded
from rdco_assets.workflows.state import Situation
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Case:
    """A thesis laid out on today's TRAIN, not yet run. `records` are those dated within TRAIN."""

    found: FrozenThesis
    trial: Trial
    feed: Feed
    surface: Surface
    cycles: list[Mask]
    records: list[AnchorRecorded]

    @property
    def stakes(self) -> Floats:
        return self.found.thesis.stakes(as_dated(self.records), self.surface.tape.dates)


@dataclass(frozen=True, eq=False)
class Hearing:
    ruling: Ruling
    cycles: list[thesis_gates.Cycle]
    residuals: Residuals

    @property
    def result(self) -> GateResult:
        return GateResult.of(OFF_THE_SWEEP, self.ruling, None)


def validate(workspace: Workspace, typed: str) -> tuple[Hearing, bool]:
    """The hearing, and whether its trial was new. The trial is in the ledger before anything is computed."""
    with workspace.lock():
        situation = Situation.of(workspace)
        case = prepare(situation, find(situation, typed))
        if is_new := case.trial.id not in situation.book.trials:
            situation.require_no_reseal_due()
        situation = serve(situation, case.feed)
        if is_new:
            planned = TrialsPlanned.of([case.trial], {}, situation.book.n + 1)
            situation = situation.record(*unrecorded(situation, case.found), planned)
        hearing = hear(situation, case)
        _publish(situation)
        return hearing, is_new


def prepare(situation: Situation, found: FrozenThesis) -> Case:
    """Raises `RefusedError`, at no cost, if TRAIN cannot test it. That is decided from dates and data quality."""
    workspace, thesis, state = situation.workspace, found.thesis, situation.holdout
    config, train_end = workspace.config, situation.require_train_end()
    feed = train_feed(workspace.stores, state, train_end, thesis.symbols, config.data.cash_rate_percent)
    if absent := [symbol for symbol in thesis.symbols if symbol not in feed.bars or not len(feed.bars[symbol])]:
        raise RefusedError(f"TRAIN has no bars of {listed(absent)}. Import them, or correct the thesis's `symbols`.")
    for quality in judge_quality(workspace, feed):
        if quality.faults:
            raise RefusedError(
                f"{quality.symbol} cannot be trusted: {'; '.join(quality.faults)}. Import better bars with "
                "`rdco import --revise`, or if these are right, name it in `data.trusted`."
            )
    surface = feed.surface(thesis.symbols, warmup=1)
    before_first_cycle = int((surface.tape.dates < np.datetime64(min(thesis.cycle_starts, default=train_end))).sum())
    surface = replace(surface, start=max(1, before_first_cycle))
    least = state.policy.gates.confirm.min_past_bars
    cycles = thesis_gates.cycle_masks(surface.scored_dates, thesis.cycle_starts, least)
    if len(cycles) < thesis_gates.MIN_CYCLES or len(surface.scored_dates) < config.sweep.min_scored_bars:
        raise RefusedError(
            f"{thesis.name} has {counted(len(cycles) if thesis.cycle_starts else 0, 'cycle')} in TRAIN, which ends on "
            f"{train_end}, and needs {thesis_gates.MIN_CYCLES} over {config.sweep.min_scored_bars} bars or more. "
            "List when each began in `cycle_starts`, or import a longer history. Nothing was counted."
        )
    records = [one for one in state.records_of(thesis.name).values() if one.on <= train_end]
    history = [(one.anchor, one.state, str(one.on)) for one in thesis.known(as_dated(records), train_end)]
    trial = Trial(found.candidate, OFF_THE_SWEEP, train_end, content_id(surface.version, history))
    return Case(found, trial, feed, surface, cycles, records)


def hear(situation: Situation, case: Case) -> Hearing:
    """For a trial that the ledger has. Its DSR is shown and decides nothing."""
    thesis, strategy, trial, stakes = case.found.thesis, case.found.strategy, case.trial, case.stakes
    engine, gates = situation.workspace.config.engine, situation.holdout.policy.gates
    backtest = thesis_backtest(thesis, stakes, case.surface, engine)
    yardstick = thesis_yardstick(thesis, stakes, case.surface, engine)
    measured = measure(trial.id, backtest, NullResult("its anchors", None, None, False), yardstick)
    entrant = Entrant(trial, strategy.family, strategy.prior_strength, strategy.mode, measured, backtest.returns)
    cycles = thesis_gates.leave_each_out(entrant, yardstick, case.cycles)
    residuals = Residuals(yardstick.dates, measured.residuals(backtest.returns, yardstick))
    failed = failures(situation.workspace.stores, situation.holdout)
    barred = blacklisting(trial.candidate, residuals, failed, gates.clone_correlation)
    findings = (
        Finding(trial.id, "sweep", True, None, None, _provenance(case.records)),
        thesis_gates.worth_finding(entrant, yardstick),
        thesis_gates.walk_finding(entrant, yardstick, case.cycles, gates.confirm),
        thesis_gates.cycles_finding(trial.id, cycles),
        blacklist_finding(trial.id, barred),
    )
    dsr = judge_dsr(measured, strategy.prior_strength, situation.book.n, None, gates)
    return Hearing(Ruling(entrant, findings, dsr), cycles, residuals)


def current_case(situation: Situation, code_id: str) -> Case | None:
    """The registered thesis on today's TRAIN, anchors and settings, if that trial has been counted."""
    try:
        case = prepare(situation, frozen_copy(situation, code_id))
    except (HoldoutAccessError, RefusedError, StrategyError):
        return None
    return case if case.trial.id in situation.book.trials else None


def current_rulings(situation: Situation) -> list[Ruling]:
    codes = dict.fromkeys(t.candidate.code_id for t in situation.book.trials.values() if t.surface == OFF_THE_SWEEP)
    return [hear(situation, case).ruling for code_id in codes if (case := current_case(situation, code_id))]


def superseded(situation: Situation, trial: Trial) -> GateResult:
    reason = "TRAIN, its anchors' history there or the engine settings have changed since it ran. It still counts in N."
    return GateResult.superseded(trial, situation.book.strategy_of(trial).family, reason)


def results_of(situation: Situation, rulings: list[Ruling]) -> list[GateResult]:
    """A row of `gate_results` for each trial of a thesis."""
    current = {ruling.entrant.trial.id: GateResult.of(OFF_THE_SWEEP, ruling, None) for ruling in rulings}
    trials = [trial for trial in situation.book.trials.values() if trial.surface == OFF_THE_SWEEP]
    return [current.get(trial.id) or superseded(situation, trial) for trial in trials]


def _publish(situation: Situation) -> None:
    """The theses' rows of the gate tables. The sweep's rows wait for the next run."""
    rulings, book, warehouse = current_rulings(situation), situation.book, situation.workspace.warehouse
    results = results_of(situation, rulings)
    with warehouse.write() as writer:
        for table, rows in (
            (tables.TRIALS, [TrialRow.of(book.trials[one.trial_id], one.family) for one in results]),
            (tables.GATE_FINDINGS, [finding for ruling in rulings for finding in ruling.findings]),
            (tables.GATE_RESULTS, results),
            (tables.SURVIVORS, [one for one in results if one.passed]),
        ):
            writer.delete(table, "trial_id", [one.trial_id for one in results])
            writer.insert(table, rows)
    warehouse.publish_snapshot()


def _provenance(records: list[AnchorRecorded]) -> str:
    if not records:
        return "It has no anchor records in TRAIN, so it is held throughout."
    told = f"It trades on {counted(len(records), 'anchor record')} in TRAIN, each from its date on, and on no price."
    late = sum(one.is_back_dated for one in records)
    return f"{told} {late} of them came after the fact, so these figures hold hindsight." if late else told
