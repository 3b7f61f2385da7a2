"""Combinatorial purged cross-validation of a family's search.

López de Prado, "Advances in Financial Machine Learning" (2018), chapter 12. A rule with nothing to fit gives the same
returns on every path, so what is validated is the choice of cell, which is made again in every split.
"""

from rdco_assets.core.figures import spell
from rdco_assets.validation.gates.family_search import FamilyConfirmation
from rdco_assets.validation.gates.settings import ConfirmSettings
from rdco_assets.validation.gates.stage_result import StageResult


def check(search: FamilyConfirmation, settings: ConfirmSettings) -> StageResult:
    irs, threshold = search.path_irs, settings.min_positive_paths
    if not irs:
        detail = "The cross-validation (CPCV) cannot be computed: too few bars are left to choose on."
        return StageResult(False, detail, None, threshold)
    share = search.positive_paths / len(irs)
    passed = share >= threshold
    detail = (
        f"{'It holds on other splits of the dates' if passed else 'It fails on too many splits of the dates'}. With "
        f"the {search.family} family's parameters picked on some dates and scored on the rest (CPCV), "
        f"{search.positive_paths} of {len(irs)} paths have an IR above 0 ({threshold:.0%} must), from "
        f"{spell(min(irs))} to {spell(max(irs))}."
    )
    return StageResult(passed, detail, share, threshold)
