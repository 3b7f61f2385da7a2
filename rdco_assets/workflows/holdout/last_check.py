"""Decides whether a candidate may ask the holdout: the gates again, lookahead, and its stored result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rdco_assets.core.errors import LookaheadError, RefusedError, StrategyError
from rdco_assets.core.trial import Candidate, Trial
from rdco_assets.data.surface import Surface
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.holdout.query.reproduction import replayed_returns, require_same
from rdco_assets.strategy.lookahead import THOROUGH_DATES
from rdco_assets.validation.gates.report import GateReport
from rdco_assets.validation.gates.results import UNSWEPT
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.verdict.blacklist import Residuals
from rdco_assets.validation.verdict.rule import TrainRecord
from rdco_assets.workflows.research.judging import SweptTrials
from rdco_assets.workflows.research.sweeping import record_leak
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Survivor:
    """A candidate that may be submitted, with what its submission freezes."""

    gate_report: GateReport
    train: TrainRecord | None
    surface_name: str
    surface: Surface
    residuals: Residuals
    universe: str | None = None
    quarantined: tuple[str, ...] = ()


def require_survivor(state: WorkspaceState, trial: Trial) -> Survivor:
    """The trial's candidate, judged again on today's TRAIN and at today's N. Raises `RefusedError` if it falls."""
    if trial.surface == THESIS_SURFACE:
        return _thesis(state.workspace, state.holdout, state.book, trial.candidate)
    return _swept(SweptTrials.of(state), trial.candidate)


def _swept(swept: SweptTrials, candidate: Candidate) -> Survivor:
    if (name := swept.surface_of(candidate.id)) is None:
        again = f"ensemble {candidate.id}" if candidate.constituents else "run"
        raise RefusedError(
            f"{candidate.label} has no trial on today's TRAIN and settings, so it is not a survivor. "
            f"Run `rdco {again}`."
        )
    gates = swept.gates(name)
    if any(other.measurement.fault == UNSWEPT for other in gates.scored_trials):
        raise RefusedError(f"The sweep of {name} is unfinished. Run `rdco run` first.")
    report = _surviving(gates.judge(scored := gates.trial_of(candidate.id), go_on=False))
    _check_closely(swept.workspace, gates, scored)
    universe, quarantined = swept.workspace.config.surfaces[name].universe, tuple(swept.train.quarantined)
    record = gates.train_record(report)
    return Survivor(report, record, name, gates.replays.surface, gates.residuals(scored), universe, quarantined)


def _thesis(workspace: Workspace, holdout: HoldoutState, book: TrialBook, candidate: Candidate) -> Survivor:
    for query in holdout.queries.values():
        if query.submission.surface == THESIS_SURFACE and query.submission.candidate.strategy == candidate.strategy:
            raise RefusedError(
                f"A thesis gets one query, and {candidate.strategy} has had it as {query.submission.candidate_id} "
                f"({query.verdict})."
            )
    prepared = validating.current_thesis(workspace, holdout, book, candidate.code_id)
    if prepared is None or prepared.trial.candidate.id != candidate.id:
        raise RefusedError(
            f"{candidate.strategy} has no trial on today's TRAIN, anchors and settings. "
            f"Run `rdco thesis validate {candidate.strategy}`."
        )
    gates = validating.thesis_gates(workspace, holdout, book.n, prepared)
    report = _surviving(gates.report)
    return Survivor(report, report.train_record(), THESIS_SURFACE, prepared.surface, gates.residuals)


def _surviving(report: GateReport) -> GateReport:
    if report.stop:
        raise RefusedError(
            f"Only a survivor may query the holdout, and {report.scored.candidate.label} stopped at "
            f"{report.stop.spec.short_name}. {report.reason}"
        )
    return report


def _check_closely(workspace: Workspace, gates: SurfaceGates, scored: ScoredTrial) -> None:
    """Run it as the query will, and repeat the lookahead check on more dates. A peek would only waste the query."""
    surface, plugin_of = gates.replays.surface, gates.replays.plugin_of
    for trial in (cell.trial for cell in gates.constituents(scored) or [scored]):
        with _last_check(workspace, trial):
            plugin = plugin_of(trial.candidate.code_id)
            plugin.check_lookahead(trial.candidate.params, surface.market, surface.start - 1, THOROUGH_DATES)
    with _last_check(workspace, scored.trial):
        returns = replayed_returns(plugin_of(scored.candidate.code_id), scored.candidate, surface)
        require_same(returns, scored.returns, surface)


@contextmanager
def _last_check(workspace: Workspace, trial: Trial) -> Iterator[None]:
    try:
        yield
    except StrategyError as error:
        if isinstance(error, LookaheadError):
            record_leak(workspace, trial, error)
        raise RefusedError(f"{trial.candidate.label} failed its last check, and nothing was spent. {error}") from error
