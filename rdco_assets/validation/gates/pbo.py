"""Gate 2: does picking a family's best cell on some dates pay on the others?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from rdco_assets.core.figures import spell
from rdco_assets.core.units import Floats
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.stats.overfitting import probability_of_overfitting

# Among fewer distinct cells, the winner's rank is too coarse to mean anything.
INFORMATIVE_CELLS = 10


@dataclass(frozen=True)
class PboResult:
    """A row of `pbo_gate`, where the columns are described."""

    surface: str
    family: str
    cells: int
    pbo: float | None
    loss_share: float | None
    passed: bool
    detail: str


def judge_pbo(surface: str, family: str, residuals: Iterable[Floats], settings: GateSettings) -> PboResult:
    """`residuals` are those of all the family's cells on the surface that vary, whatever the other gates said."""
    cells = iter(residuals)
    if (first := next(cells, None)) is None:
        return PboResult(surface, family, 0, None, None, False, f"No cell of the {family} family has any returns.")
    found = probability_of_overfitting(chain([first], cells), settings.pbo_blocks)
    pbo = found.pbo if found.distinct_cells >= INFORMATIVE_CELLS else None
    passed = found.loss_share <= settings.max_loss_share and (pbo is None or pbo <= settings.max_pbo)
    rank = (
        f"The chance of overfitting (PBO) is not informative with under {INFORMATIVE_CELLS} distinct cells"
        if pbo is None
        else f"The chance that they rank in the worse half there (PBO) is {spell(pbo)} (at most {settings.max_pbo:g} "
        "passes)"
    )
    detail = (
        f"The pick {'holds' if passed else 'does not hold'} on other dates. The {family} family's best parameters on "
        f"half of the dates lose on the other half in {found.loss_share:.1%} of splits (at most "
        f"{settings.max_loss_share:.0%} passes). {rank}."
    )
    return PboResult(surface, family, found.distinct_cells, pbo, found.loss_share, passed, detail)


def joint_pbo(surface: str, family: str, searches: Sequence[PboResult]) -> PboResult:
    """The worst of its constituents' families. CSCV among ensembles would flatter them: all were picked on TRAIN."""
    families = {search.family: search for search in searches}.values()
    return PboResult(
        surface=surface,
        family=family,
        cells=sum(search.cells for search in families),
        pbo=max((search.pbo for search in families if search.pbo is not None), default=None),
        loss_share=max((search.loss_share for search in families if search.loss_share is not None), default=None),
        passed=all(search.passed for search in families),
        detail=" ".join(["Its constituents' families must pass.", *(search.detail for search in families)]),
    )


def check(result: PboResult, settings: GateSettings) -> StageResult:
    return StageResult(result.passed, result.detail, result.pbo, settings.max_pbo)
