"""Gate 2: does picking a family's best cell on some dates pay on the others?"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from rdco_assets.core.units import Floats
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.stages import StageResult, spell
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
        f"PBO is not informative with under {INFORMATIVE_CELLS} distinct cells"
        if pbo is None
        else f"PBO is {spell(pbo)} (at most {settings.max_pbo:g} passes)"
    )
    detail = (
        f"In the {family} family the in-sample winner loses out of sample in {found.loss_share:.1%} of splits "
        f"(at most {settings.max_loss_share:.0%} passes), and {rank}."
    )
    return PboResult(surface, family, found.distinct_cells, pbo, found.loss_share, passed, detail)


def pbo_finding(trial_id: str, result: PboResult, settings: GateSettings) -> StageResult:
    return StageResult(trial_id, "pbo", result.passed, result.pbo, settings.max_pbo, result.detail)
