"""Warns of results that are too good to be true, unless their prices are invented."""

from rdco_assets.core.trial import Candidate
from rdco_assets.holdout.ledger.rows import Submitted
from rdco_assets.validation.diagnostics.plausibility import MAX_PLAUSIBLE_IR, implausible_text, is_implausible
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.workspace import Config


def result_warning(config: Config, result: GateResult, candidate: Candidate) -> str | None:
    if result.ir and is_implausible(result) and _is_real(config, result.surface, candidate):
        return implausible_text(result.label, result.surface, result.ir)
    return None


def submission_warning(config: Config, submission: Submitted) -> str | None:
    surface, candidate, ir = submission.surface, submission.candidate, submission.train.ir
    if ir > MAX_PLAUSIBLE_IR and _is_real(config, surface, candidate):
        return f"{implausible_text(candidate.label, surface, ir)} A PASS would not rule those out."
    return None


def _is_real(config: Config, surface: str, candidate: Candidate) -> bool:
    """A thesis has no surface in `rdco.toml`, so its symbols tell."""
    if settings := config.surfaces.get(surface):
        return not settings.synthetic
    return config.invented_symbols.isdisjoint(candidate.symbols)
