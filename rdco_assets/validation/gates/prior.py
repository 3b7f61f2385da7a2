"""Gate 0: does the market show the effect that the strategy's economic prior claims?"""

from rdco_assets.core.figures import spell, spell_probability
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.measure.measurement import Measurement

# What the claims of the built-in null tests mean. An author's own claim is shown as it was written.
PLAIN_CLAIMS = {
    "VR(63) > 1": "a variance ratio: prices keep their direction for months",
    "VR(5) < 1": "a variance ratio: moves are partly undone within a week",
    "rank correlation > 0": "the past year's leaders lead in the next month too",
}


def check(family: str, measured: Measurement) -> StageResult:
    plain = PLAIN_CLAIMS.get(measured.null_claim or "")
    needs = f"The {family} prior needs {measured.null_claim}{f' ({plain})' if plain else ''}"
    if measured.null_statistic is None:
        detail = f"The effect that it claims cannot be tested. {needs}, which cannot be computed on this surface."
    else:
        p_value = "" if measured.null_p_value is None else f" (p = {spell_probability(measured.null_p_value)})"
        detail = (
            f"The effect that it claims is {'there' if measured.null_holds else 'missing'}. {needs}, "
            f"{'and' if measured.null_holds else 'but'} TRAIN shows {spell(measured.null_statistic, 3)}{p_value}."
        )
    return StageResult(measured.null_holds, detail, measured.null_statistic)


def check_again(measured: Measurement) -> StageResult:
    """Rehearsal 1. It is the same test, so it never stops a trial that came this far."""
    detail = f"The effect that it claims is {'there' if measured.null_holds else 'missing'}, as at Gate 0."
    return StageResult(measured.null_holds, detail, measured.null_statistic)
