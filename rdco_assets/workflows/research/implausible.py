"""Warns of results that are too good to be true, unless their prices are invented."""

from rdco_assets.core.trial import Candidate
from rdco_assets.holdout.ledger.rows import Submitted
from rdco_assets.validation.diagnostics.plausibility import MAX_PLAUSIBLE_IR, implausible_text, is_implausible
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.workspace import Config


def result_warning(config: Config, result: GateResult, candidate: Candidate) -> str | None:
    if result.ir and is_implausible(result) and not config.is_synthetic(result.surface, candidate.symbols):
        return implausible_text(result.label, result.surface, result.ir)
    return None


def submission_warning(config: Config, submission: Submitted) -> str | None:
    surface, candidate, ir = submission.surface, submission.candidate, submission.train.ir
    if ir > MAX_PLAUSIBLE_IR and not config.is_synthetic(surface, candidate.symbols):
        return f"{implausible_text(candidate.label, surface, ir)} A PASS would not rule those out."
    return None
