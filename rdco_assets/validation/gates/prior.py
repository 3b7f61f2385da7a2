"""Gate 0: does the market show the effect that the strategy's economic prior claims?"""

from rdco_assets.core.figures import spell, spell_probability
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.measure.measurement import Measurement


def check(family: str, measured: Measurement) -> StageResult:
    if measured.null_statistic is None:
        detail = f"The {family} prior needs {measured.null_claim}, which cannot be computed on this surface."
    else:
        detail = (
            f"The {family} prior needs {measured.null_claim}, {'and' if measured.null_holds else 'but'} TRAIN shows "
            f"{spell(measured.null_statistic, 3)} (p = {spell_probability(measured.null_p_value)})."
        )
    return StageResult(measured.null_holds, detail, measured.null_statistic)


def check_again(measured: Measurement) -> StageResult:
    """Rehearsal 1. It is the same test, so it never stops a trial that came this far."""
    detail = f"The null test of Gate 0 {'holds' if measured.null_holds else 'does not hold'}."
    return StageResult(measured.null_holds, detail, measured.null_statistic)
