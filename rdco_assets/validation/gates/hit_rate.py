"""Rehearsal 2: did the walk-forward win as many months as its past predicted?"""

from rdco_assets.validation.gates.family_search import FamilyConfirmation
from rdco_assets.validation.gates.settings import ConfirmSettings
from rdco_assets.validation.gates.stage_result import StageResult


def check(search: FamilyConfirmation, settings: ConfirmSettings) -> StageResult:
    rate, floor = search.hit_rate, search.hit_rate_floor
    if rate is None or floor is None:
        return StageResult(False, "There is no walk-forward to take a hit rate from.")
    detail = (
        f"The walk-forward won {rate:.1%} of {search.months} months. Its past predicted "
        f"{search.predicted_hit_rate:.1%}, whose one-sided {settings.hit_rate_confidence:.0%} bound is {floor:.1%}."
    )
    return StageResult(rate >= floor, detail, rate, floor)
