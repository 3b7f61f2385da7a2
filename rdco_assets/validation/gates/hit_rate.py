"""Rehearsal 2: did the walk-forward win as many months as its past predicted?"""

from rdco_assets.validation.gates.family_search import FamilyConfirmation
from rdco_assets.validation.gates.settings import ConfirmSettings
from rdco_assets.validation.gates.stage_result import StageResult


def check(search: FamilyConfirmation, settings: ConfirmSettings) -> StageResult:
    rate, floor = search.hit_rate, search.hit_rate_floor
    if rate is None or floor is None:
        return StageResult(False, "There is no walk-forward to take a hit rate from.")
    passed = rate >= floor
    detail = (
        f"It won {'enough' if passed else 'too few'} months. The walk-forward had an edge in {rate:.1%} of "
        f"{search.months} months, where its past predicted {search.predicted_hit_rate:.1%} (at least {floor:.1%} "
        f"passes, the one-sided {settings.hit_rate_confidence:.0%} bound)."
    )
    return StageResult(passed, detail, rate, floor)
