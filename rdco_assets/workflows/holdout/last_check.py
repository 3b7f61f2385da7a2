"""Whether a candidate may ask the holdout: the gates again, and a closer look for lookahead."""

from dataclasses import dataclass

from rdco_assets.core.errors import LookaheadError, RefusedError, StrategyError
from rdco_assets.core.trial import Candidate, Trial
from rdco_assets.data.surface import Surface
from rdco_assets.strategy.lookahead import THOROUGH_DATES, check_lookahead
from rdco_assets.validation.gates.results import stage_name
from rdco_assets.validation.gates.stages import OFF_THE_SWEEP
from rdco_assets.validation.gates.surface import Jury, Ruling
from rdco_assets.validation.verdict.blacklist import Residuals
from rdco_assets.workflows.data.train import load_train
from rdco_assets.workflows.research.judging import UNSWEPT, convene_for
from rdco_assets.workflows.research.sweeping import record_leak
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.state import Situation


@dataclass(frozen=True, eq=False)
class Survivor:
    """A candidate that may be submitted, with what its submission freezes."""

    ruling: Ruling
    surface_name: str
    surface: Surface
    residuals: Residuals
    universe: str | None = None
    quarantined: tuple[str, ...] = ()


def require_survivor(situation: Situation, trial: Trial) -> Survivor:
    """The trial's candidate, judged again on today's TRAIN and at today's N. Raises `RefusedError` if it falls."""
    return (_thesis if trial.surface == OFF_THE_SWEEP else _swept)(situation, trial.candidate)


def _swept(situation: Situation, candidate: Candidate) -> Survivor:
    train = load_train(situation)
    convened = convene_for(situation, train, candidate.id)
    if convened is None:
        again = f"ensemble {candidate.id}" if candidate.constituents else "run"
        raise RefusedError(
            f"{candidate.label} has no trial on today's TRAIN and settings, so it is not a survivor. "
            f"Run `rdco {again}`."
        )
    jury, entrant = convened
    if any(other.measurement.fault == UNSWEPT for other in jury.entrants):
        raise RefusedError(f"The sweep of {jury.surface} is unfinished. Run `rdco run` first.")
    ruling = _surviving(jury.rule(entrant, go_on=False))
    for cell in jury.constituents(entrant) or [entrant]:
        _check_closely(situation, jury, cell.trial)
    universe = situation.workspace.config.surfaces[jury.surface].universe
    surface, residuals = jury.replays.surface, jury.residuals(entrant)
    return Survivor(ruling, jury.surface, surface, residuals, universe, tuple(train.quarantined))


def _thesis(situation: Situation, candidate: Candidate) -> Survivor:
    for query in situation.holdout.queries.values():
        if query.submission.surface == OFF_THE_SWEEP and query.submission.candidate.strategy == candidate.strategy:
            raise RefusedError(
                f"A thesis gets one query, and {candidate.strategy} has had it as {query.submission.candidate_id} "
                f"({query.verdict})."
            )
    case = validating.current_case(situation, candidate.code_id)
    if case is None or case.trial.candidate.id != candidate.id:
        raise RefusedError(
            f"{candidate.strategy} has no trial on today's TRAIN, anchors and settings. "
            f"Run `rdco thesis validate {candidate.strategy}`."
        )
    hearing = validating.hear(situation, case)
    return Survivor(_surviving(hearing.ruling), OFF_THE_SWEEP, case.surface, hearing.residuals)


def _surviving(ruling: Ruling) -> Ruling:
    if stop := ruling.stop:
        raise RefusedError(
            f"Only a survivor may query the holdout, and {ruling.entrant.trial.candidate.label} stopped at "
            f"{stage_name(stop.stage)}. {stop.detail}"
        )
    return ruling


def _check_closely(situation: Situation, jury: Jury, trial: Trial) -> None:
    """Repeat the lookahead check on many more dates, since nothing checks for a peek on the holdout itself."""
    candidate, surface = trial.candidate, jury.replays.surface
    try:
        plugin = jury.replays.plugin_of(candidate.code_id)
        market = surface.market.with_features(plugin.features)
        check_lookahead(plugin, candidate.params, market, surface.start - 1, THOROUGH_DATES)
    except StrategyError as error:
        if isinstance(error, LookaheadError):
            record_leak(situation.workspace, trial, error)
        raise RefusedError(f"{candidate.label} failed its last check, and nothing was spent. {error}") from error
