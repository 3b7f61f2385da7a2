"""Does the family's edge live in one period? Its best cell must still show one with any stretch of TRAIN cut out."""

from rdco_assets.core.figures import spell
from rdco_assets.validation.gates.family_search import FamilyConfirmation
from rdco_assets.validation.gates.settings import JointSettings
from rdco_assets.validation.gates.stage_result import StageResult


def check(search: FamilyConfirmation, settings: JointSettings) -> StageResult:
    least = settings.min_period_t
    if search.period_t is None:
        return StageResult(False, "No cell of its family has returns outside one period.", None, least)
    passed = search.period_t >= least
    detail = (
        f"There is {'an' if passed else 'too little'} edge outside its best period. The {search.family} family "
        f"owes most to {search.period_start} to {search.period_end}. Without those dates its best cell's edge is "
        f"{spell(search.period_t)} standard errors (at least {least:g} passes)."
    )
    return StageResult(passed, detail, search.period_t, least)
