"""`rdco thesis validate`: a thesis's one trial, off the sweep. It is cheap, so it is judged afresh whenever asked."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from rdco_assets.core.errors import HoldoutAccessError, RefusedError, StrategyError
from rdco_assets.core.ids import content_id
from rdco_assets.core.trial import Trial
from rdco_assets.core.units import Floats, Mask
from rdco_assets.core.words import counted, listed
from rdco_assets.data.feed import Feed
from rdco_assets.data.surface import Surface
from rdco_assets.holdout.ledger.anchor_records import AnchorRecorded, as_dated
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import TrialBook, TrialsPlanned
from rdco_assets.holdout.query.eligibility import failures
from rdco_assets.storage import tables
from rdco_assets.strategy.null_tests import NullResult
from rdco_assets.validation.gates.cycles import MIN_CYCLES, cycle_masks
from rdco_assets.validation.gates.results import GateResult, TrialRow
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.gates.thesis import ThesisGates
from rdco_assets.validation.measure.measurement import ScoredTrial, measure
from rdco_assets.validation.measure.thesis_backtest import thesis_backtest, thesis_benchmarks
from rdco_assets.workflows.data.train import judge_quality, read_feed
from rdco_assets.workflows.research.theses.registry import FrozenThesis, find, unrecorded
from rdco_assets.workflows.state import locked_state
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


def validate(workspace: Workspace, typed: str) -> tuple[ThesisGates, bool]:
    """Also says whether its trial was new. The trial is in the ledger before anything is computed."""
    with locked_state(workspace) as state:
        prepared = prepare(workspace, state.holdout, find(workspace, state.book, typed), state.require_train_end())
        if is_new := prepared.trial.id not in state.book.trials:
            state.require_no_reseal_due()
        state.serve(prepared.feed)
        if is_new:
            planned = TrialsPlanned.of([prepared.trial], {}, state.book.n + 1)
            state.record(*unrecorded(state.book, prepared.found), planned)
        gates = thesis_gates(workspace, state.holdout, state.book.n, prepared)
        _publish(workspace, state.book, current_gates(workspace, state.holdout, state.book))
        return gates, is_new


def thesis_gates(workspace: Workspace, holdout: HoldoutState, n: int, prepared: PreparedThesis) -> ThesisGates:
    """For a trial that the ledger has."""
    thesis, strategy, trial, stakes = prepared.found.thesis, prepared.found.strategy, prepared.trial, prepared.stakes
    backtest = thesis_backtest(thesis, stakes, prepared.surface, workspace.config.engine)
    benchmarks = thesis_benchmarks(thesis, stakes, prepared.surface, workspace.config.engine)
    measured = measure(trial.id, backtest, NullResult("its anchors", None, None, False), benchmarks)
    scored = ScoredTrial(trial, strategy.family, strategy.prior_strength, strategy.mode, measured, backtest.returns)
    provenance, failed = _provenance(prepared.records), failures(workspace.stores, holdout)
    return ThesisGates(scored, benchmarks, prepared.cycles, provenance, n, holdout.policy.gates, failed)


def current_thesis(workspace: Workspace, holdout: HoldoutState, book: TrialBook, code_id: str) -> PreparedThesis | None:
    """The registered thesis on today's TRAIN, anchors and settings, if that trial has been counted."""
    with suppress(HoldoutAccessError, RefusedError, StrategyError):
        found, end = FrozenThesis.of(book.strategies[code_id], workspace.config.engine), holdout.train_end
        if end and (prepared := prepare(workspace, holdout, found, end)).trial.id in book.trials:
            return prepared
    return None


def current_gates(workspace: Workspace, holdout: HoldoutState, book: TrialBook) -> list[ThesisGates]:
    codes = dict.fromkeys(trial.candidate.code_id for trial in book.trials.values() if trial.surface == THESIS_SURFACE)
    current = (current_thesis(workspace, holdout, book, code_id) for code_id in codes)
    return [thesis_gates(workspace, holdout, book.n, prepared) for prepared in current if prepared]


def superseded(book: TrialBook, trial: Trial) -> GateResult:
    reason = "TRAIN, its anchors' history there or the engine settings have changed since it ran. It still counts in N."
    return GateResult.superseded(trial, book.strategy_of(trial).family, reason)


def prepare(workspace: Workspace, holdout: HoldoutState, found: FrozenThesis, train_end: date) -> PreparedThesis:
    """Raises `RefusedError`, at no cost, if TRAIN cannot test it. That is decided from dates and data quality."""
    config, thesis = workspace.config, found.thesis
    feed = read_feed(workspace, holdout, train_end, thesis.symbols)
    if absent := [symbol for symbol in thesis.symbols if symbol not in feed.bars or not len(feed.bars[symbol])]:
        raise RefusedError(f"TRAIN has no bars of {listed(absent)}. Import them, or correct the thesis's `symbols`.")
    for quality in judge_quality(workspace, feed):
        if quality.faults:
            raise RefusedError(
                f"{quality.symbol} cannot be trusted: {'; '.join(quality.faults)}. Import better bars with "
                "`rdco import --revise`, or if these are right, name it in `data.trusted`."
            )
    surface = feed.surface(thesis.symbols, warmup=1).scored_from(min(thesis.cycle_starts, default=train_end))
    least = holdout.policy.gates.confirm.min_past_bars
    cycles = cycle_masks(surface.scored_dates, thesis.cycle_starts, least)
    if len(cycles) < MIN_CYCLES or len(surface.scored_dates) < config.sweep.min_scored_bars:
        raise RefusedError(
            f"{thesis.name} has {counted(len(cycles) if thesis.cycle_starts else 0, 'cycle')} in TRAIN, which ends on "
            f"{train_end}, and needs {MIN_CYCLES} over {config.sweep.min_scored_bars} bars or more. "
            "List when each began in `cycle_starts`, or import a longer history. Nothing was counted."
        )
    records = [record for record in holdout.records_of(thesis.name).values() if record.on <= train_end]
    history = [(record.anchor, record.state, str(record.on)) for record in thesis.known(as_dated(records), train_end)]
    trial = Trial(found.candidate, THESIS_SURFACE, train_end, content_id(surface.version, history))
    return PreparedThesis(found, trial, feed, surface, cycles, records)


def results_of(book: TrialBook, theses: Sequence[ThesisGates]) -> list[GateResult]:
    """A row of `gate_results` for each trial of a thesis."""
    current = {gates.scored.trial.id: gates.result for gates in theses}
    return [current.get(t.id) or superseded(book, t) for t in book.trials.values() if t.surface == THESIS_SURFACE]


def _publish(workspace: Workspace, book: TrialBook, theses: Sequence[ThesisGates]) -> None:
    """The theses' rows of the gate tables. The sweep's rows wait for the next run."""
    results, findings = results_of(book, theses), (row for gates in theses for row in gates.report.findings)
    with workspace.warehouse.write() as writer:
        for table, rows in (
            (tables.TRIALS, [TrialRow.of(book.trials[result.trial_id], result.family) for result in results]),
            (tables.GATE_FINDINGS, tables.GATE_FINDINGS.frame(findings)),
            (tables.GATE_RESULTS, results),
            (tables.SURVIVORS, [result for result in results if result.passed]),
        ):
            writer.delete(table, "trial_id", [result.trial_id for result in results])
            writer.insert(table, rows)
    workspace.warehouse.publish_snapshot()


def _provenance(records: list[AnchorRecorded]) -> str:
    if not records:
        return "It has no anchor records in TRAIN, so it is held throughout."
    text = f"It trades on {counted(len(records), 'anchor record')} in TRAIN, each from its date on, and on no price."
    late = sum(record.is_back_dated for record in records)
    return f"{text} {late} of them came after the fact, so these figures hold hindsight." if late else text
