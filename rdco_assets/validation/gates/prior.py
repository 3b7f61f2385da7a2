"""Gate 0: is there any sign of the effect that the strategy's economic prior claims?"""

import math

from rdco_assets.core.distributions import normal_cdf
from rdco_assets.core.figures import spell, spell_probability
from rdco_assets.core.units import Floats
from rdco_assets.validation.gates.settings import JointSettings
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.measure.measurement import Measurement, ScoredTrial

# What the claims of the built-in null tests mean. An author's own claim is shown as it was written.
PLAIN_CLAIMS = {
    "VR(63) > 1": "a variance ratio: prices keep their direction for months",
    "VR(5) < 1": "a variance ratio: moves are partly undone within a week",
    "rank correlation > 0": "the past year's leaders lead in the next month too",
}


def check_claim(family: str, measured: Measurement) -> StageResult:
    """The strategy's own null test, or its family's."""
    needs = f"The {family} prior needs {_claim(measured)}"
    if measured.null_statistic is None:
        detail = f"The effect that it claims cannot be tested. {needs}, which cannot be computed on this surface."
    else:
        detail = (
            f"The effect that it claims is {'there' if measured.null_holds else 'missing'}. {needs}, "
            f"{'and' if measured.null_holds else 'but'} TRAIN shows {_statistic(measured)}."
        )
    return StageResult(measured.null_holds, detail, measured.null_statistic)


def check_returns(scored: ScoredTrial, gross_months: Floats | None, settings: JointSettings) -> StageResult:
    """`gross_months` are its residual returns before costs. An author's own null test gates too, and a family's not."""
    measured, most = scored.measurement, settings.max_null_p
    if gross_months is None:
        return StageResult(False, "Nothing to test. Its returns beyond the market's never vary.", None, most)
    p_value = sign_flip_p_value(gross_months)
    chance = "under 0.001" if p_value < 0.001 else spell_probability(p_value)
    detail = (
        f"Before costs, the rule shows {'signs' if p_value <= most else 'no sign'} of an edge. A rule with none would "
        f"do as well month by month with a chance of {chance} (at most {most:g} passes)."
    )
    if measured.null_is_own:
        own = check_claim(scored.family, measured)
        detail = f"{detail} {own.detail}" if own.passed else f"{own.detail} {detail}"
        return StageResult(own.passed and p_value <= most, detail, p_value, most)
    if measured.null_statistic is not None:
        detail += f" Not gated: its prior expects {_claim(measured)}, and TRAIN shows {_statistic(measured)}."
    return StageResult(p_value <= most, detail, p_value, most)


def sign_flip_p_value(returns: Floats) -> float:
    """About the chance of so high a sum, were each return's sign a coin's toss: Phi(-sum(m) / sqrt(sum(m^2)))."""
    size = math.sqrt(float(returns @ returns))
    return normal_cdf(-float(returns.sum()) / size) if size > 0 else 1.0


def check_again(first: StageResult) -> StageResult:
    """Rehearsal 1. It is Gate 0 again, so it never stops a trial that came this far."""
    detail = f"The effect that it claims is {'there' if first.passed else 'missing'}, as at Gate 0."
    return StageResult(first.passed, detail, first.figure, first.threshold)


def _claim(measured: Measurement) -> str:
    plain = PLAIN_CLAIMS.get(measured.null_claim or "")
    return f"{measured.null_claim}{f' ({plain})' if plain else ''}"


def _statistic(measured: Measurement) -> str:
    p_value = "" if measured.null_p_value is None else f" (p = {spell_probability(measured.null_p_value)})"
    return f"{spell(measured.null_statistic, 3)}{p_value}"
