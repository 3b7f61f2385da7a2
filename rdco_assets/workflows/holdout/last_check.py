"""Whether a candidate may ask the holdout: the gates again, and a closer look for lookahead."""

from dataclasses import dataclass

from rdco_assets.core.errors import LookaheadError, RefusedError, StrategyError
from rdco_assets.core.trial import Candidate, Trial
from rdco_assets.data.surface import Surface
from rdco_assets.strategy.lookahead import THOROUGH_DATES, check_lookahead
from rdco_assets.validation.gates.results import stage_name
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.gates.surface import GateReport, SurfaceGates
from rdco_assets.validation.verdict.blacklist import Residuals
from rdco_assets.workflows.data.train import load_train
from rdco_assets.workflows.research.judging import UNSWEPT, gates_for
from rdco_assets.workflows.research.sweeping import record_leak
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.state import WorkspaceState


@dataclass(frozen=True, eq=False)
class Survivor:
    """A candidate that may be submitted, with what its submission freezes."""

    gate_report: GateReport
    surface_name: str
    surface: Surface
    residuals: Residuals
    universe: str | None = None
    quarantined: tuple[str, ...] = ()


def require_survivor(state: WorkspaceState, trial: Trial) -> Survivor:
    """The trial's candidate, judged again on today's TRAIN and at today's N. Raises `RefusedError` if it falls."""
    return (_thesis if trial.surface == THESIS_SURFACE else _swept)(state, trial.candidate)


def _swept(state: WorkspaceState, candidate: Candidate) -> Survivor:
    train = load_train(state)
    current = gates_for(state, train, candidate.id)
    if current is None:
        again = f"ensemble {candidate.id}" if candidate.constituents else "run"
        raise RefusedError(
            f"{candidate.label} has no trial on today's TRAIN and settings, so it is not a survivor. "
            f"Run `rdco {again}`."
        )
    gates, scored = current
    if any(other.measurement.fault == UNSWEPT for other in gates.scored_trials):
        raise RefusedError(f"The sweep of {gates.surface} is unfinished. Run `rdco run` first.")
    gate_report = _surviving(gates.judge(scored, go_on=False))
    for cell in gates.constituents(scored) or [scored]:
        _check_closely(state, gates, cell.trial)
    universe = state.workspace.config.surfaces[gates.surface].universe
    surface, residuals = gates.replays.surface, gates.residuals(scored)
    return Survivor(gate_report, gates.surface, surface, residuals, universe, tuple(train.quarantined))


def _thesis(state: WorkspaceState, candidate: Candidate) -> Survivor:
    for query in state.holdout.queries.values():
        if query.submission.surface == THESIS_SURFACE and query.submission.candidate.strategy == candidate.strategy:
            raise RefusedError(
                f"A thesis gets one query, and {candidate.strategy} has had it as {query.submission.candidate_id} "
                f"({query.verdict})."
            )
    prepared = validating.current_thesis(state, candidate.code_id)
    if prepared is None or prepared.trial.candidate.id != candidate.id:
        raise RefusedError(
            f"{candidate.strategy} has no trial on today's TRAIN, anchors and settings. "
            f"Run `rdco thesis validate {candidate.strategy}`."
        )
    thesis_report = validating.judge_thesis(state, prepared)
    return Survivor(_surviving(thesis_report.gate_report), THESIS_SURFACE, prepared.surface, thesis_report.residuals)


def _surviving(gate_report: GateReport) -> GateReport:
    if stop := gate_report.stop:
        raise RefusedError(
            f"Only a survivor may query the holdout, and {gate_report.scored.trial.candidate.label} stopped at "
            f"{stage_name(stop.stage)}. {stop.detail}"
        )
    return gate_report


def _check_closely(state: WorkspaceState, gates: SurfaceGates, trial: Trial) -> None:
    """Repeat the lookahead check on many more dates, since nothing checks for a peek on the holdout itself."""
    candidate, surface = trial.candidate, gates.replays.surface
    try:
        plugin = gates.replays.plugin_of(candidate.code_id)
        market = surface.market.with_features(plugin.features)
        check_lookahead(plugin, candidate.params, market, surface.start - 1, THOROUGH_DATES)
    except StrategyError as error:
        if isinstance(error, LookaheadError):
            record_leak(state.workspace, trial, error)
        raise RefusedError(f"{candidate.label} failed its last check, and nothing was spent. {error}") from error
