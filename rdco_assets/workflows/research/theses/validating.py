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
from rdco_assets.validation.gates import cycles as thesis_gates
from rdco_assets.validation.gates.dsr import judge_dsr
from rdco_assets.validation.gates.results import GateResult, TrialRow
from rdco_assets.validation.gates.stages import THESIS_SURFACE, StageResult
from rdco_assets.validation.gates.surface import GateReport
from rdco_assets.validation.measure.benchmarks import Mask
from rdco_assets.validation.measure.measurement import measure
from rdco_assets.validation.measure.scored_trial import ScoredTrial
from rdco_assets.validation.measure.thesis_backtest import thesis_backtest, thesis_benchmarks
from rdco_assets.validation.verdict.blacklist import Residuals, blacklist_finding, blacklisting
from rdco_assets.workflows.data.train import judge_quality, serve
from rdco_assets.workflows.research.theses.registry import FrozenThesis, find, frozen_copy, unrecorded
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, eq=False)
class PreparedThesis:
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
class ThesisReport:
    gate_report: GateReport
    cycles: list[thesis_gates.Cycle]
    residuals: Residuals

    @property
    def result(self) -> GateResult:
        return GateResult.of(THESIS_SURFACE, self.gate_report, None)


def validate(workspace: Workspace, typed: str) -> tuple[ThesisReport, bool]:
    """The thesis_report, and whether its trial was new. The trial is in the ledger before anything is computed."""
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        prepared = prepare(state, find(state, typed))
        if is_new := prepared.trial.id not in state.book.trials:
            state.require_no_reseal_due()
        state = serve(state, prepared.feed)
        if is_new:
            planned = TrialsPlanned.of([prepared.trial], {}, state.book.n + 1)
            state = state.record(*unrecorded(state, prepared.found), planned)
        thesis_report = judge_thesis(state, prepared)
        _publish(state)
        return thesis_report, is_new


def prepare(state: WorkspaceState, found: FrozenThesis) -> PreparedThesis:
    """Raises `RefusedError`, at no cost, if TRAIN cannot test it. That is decided from dates and data quality."""
    workspace, thesis, holdout = state.workspace, found.thesis, state.holdout
    config, train_end = workspace.config, state.require_train_end()
    feed = train_feed(workspace.stores, holdout, train_end, thesis.symbols, config.data.cash_rate_percent)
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
    least = holdout.policy.gates.confirm.min_past_bars
    cycles = thesis_gates.cycle_masks(surface.scored_dates, thesis.cycle_starts, least)
    if len(cycles) < thesis_gates.MIN_CYCLES or len(surface.scored_dates) < config.sweep.min_scored_bars:
        raise RefusedError(
            f"{thesis.name} has {counted(len(cycles) if thesis.cycle_starts else 0, 'cycle')} in TRAIN, which ends on "
            f"{train_end}, and needs {thesis_gates.MIN_CYCLES} over {config.sweep.min_scored_bars} bars or more. "
            "List when each began in `cycle_starts`, or import a longer history. Nothing was counted."
        )
    records = [record for record in holdout.records_of(thesis.name).values() if record.on <= train_end]
    history = [(record.anchor, record.state, str(record.on)) for record in thesis.known(as_dated(records), train_end)]
    trial = Trial(found.candidate, THESIS_SURFACE, train_end, content_id(surface.version, history))
    return PreparedThesis(found, trial, feed, surface, cycles, records)


def judge_thesis(state: WorkspaceState, prepared: PreparedThesis) -> ThesisReport:
    """For a trial that the ledger has. Its DSR is shown and decides nothing."""
    thesis, strategy, trial, stakes = prepared.found.thesis, prepared.found.strategy, prepared.trial, prepared.stakes
    engine, gates = state.workspace.config.engine, state.holdout.policy.gates
    backtest = thesis_backtest(thesis, stakes, prepared.surface, engine)
    benchmarks = thesis_benchmarks(thesis, stakes, prepared.surface, engine)
    measured = measure(trial.id, backtest, NullResult("its anchors", None, None, False), benchmarks)
    scored = ScoredTrial(trial, strategy.family, strategy.prior_strength, strategy.mode, measured, backtest.returns)
    cycles = thesis_gates.leave_each_out(scored, benchmarks, prepared.cycles)
    residuals = Residuals(benchmarks.dates, measured.residuals(backtest.returns, benchmarks))
    failed = failures(state.workspace.stores, state.holdout)
    barred = blacklisting(trial.candidate, residuals, failed, gates.clone_correlation)
    findings = (
        StageResult(trial.id, "sweep", True, None, None, _provenance(prepared.records)),
        thesis_gates.worth_finding(scored, benchmarks),
        thesis_gates.walk_finding(scored, benchmarks, prepared.cycles, gates.confirm),
        thesis_gates.cycles_finding(trial.id, cycles),
        blacklist_finding(trial.id, barred),
    )
    dsr = judge_dsr(measured, strategy.prior_strength, state.book.n, None, gates)
    return ThesisReport(GateReport(scored, findings, dsr), cycles, residuals)


def current_thesis(state: WorkspaceState, code_id: str) -> PreparedThesis | None:
    """The registered thesis on today's TRAIN, anchors and settings, if that trial has been counted."""
    try:
        prepared = prepare(state, frozen_copy(state, code_id))
    except (HoldoutAccessError, RefusedError, StrategyError):
        return None
    return prepared if prepared.trial.id in state.book.trials else None


def current_reports(state: WorkspaceState) -> list[GateReport]:
    codes = dict.fromkeys(t.candidate.code_id for t in state.book.trials.values() if t.surface == THESIS_SURFACE)
    return [
        judge_thesis(state, prepared).gate_report for code_id in codes if (prepared := current_thesis(state, code_id))
    ]


def superseded(state: WorkspaceState, trial: Trial) -> GateResult:
    reason = "TRAIN, its anchors' history there or the engine settings have changed since it ran. It still counts in N."
    return GateResult.superseded(trial, state.book.strategy_of(trial).family, reason)


def results_of(state: WorkspaceState, gate_reports: list[GateReport]) -> list[GateResult]:
    """A row of `gate_results` for each trial of a thesis."""
    current = {
        gate_report.scored.trial.id: GateResult.of(THESIS_SURFACE, gate_report, None) for gate_report in gate_reports
    }
    trials = [trial for trial in state.book.trials.values() if trial.surface == THESIS_SURFACE]
    return [current.get(trial.id) or superseded(state, trial) for trial in trials]


def _publish(state: WorkspaceState) -> None:
    """The theses' rows of the gate tables. The sweep's rows wait for the next run."""
    gate_reports, book, warehouse = current_reports(state), state.book, state.workspace.warehouse
    results = results_of(state, gate_reports)
    with warehouse.write() as writer:
        for table, rows in (
            (tables.TRIALS, [TrialRow.of(book.trials[result.trial_id], result.family) for result in results]),
            (tables.GATE_FINDINGS, [finding for gate_report in gate_reports for finding in gate_report.findings]),
            (tables.GATE_RESULTS, results),
            (tables.SURVIVORS, [result for result in results if result.passed]),
        ):
            writer.delete(table, "trial_id", [result.trial_id for result in results])
            writer.insert(table, rows)
    warehouse.publish_snapshot()


def _provenance(records: list[AnchorRecorded]) -> str:
    if not records:
        return "It has no anchor records in TRAIN, so it is held throughout."
    told = f"It trades on {counted(len(records), 'anchor record')} in TRAIN, each from its date on, and on no price."
    late = sum(record.is_back_dated for record in records)
    return f"{told} {late} of them came after the fact, so these figures hold hindsight." if late else told
