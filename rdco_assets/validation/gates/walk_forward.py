"""The walk-forward stage: does the edge show on dates that came after the choice was made?"""

from collections.abc import Sequence

import numpy as np

from rdco_assets.core.figures import spell, spell_probability
from rdco_assets.core.units import Floats, Mask
from rdco_assets.core.words import counted
from rdco_assets.validation.gates.family_search import FamilyConfirmation
from rdco_assets.validation.gates.settings import ConfirmSettings, GateSettings
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.stats.residuals import fit_betas, residual_returns
from rdco_assets.validation.stats.sharpe import annual, moments, probabilistic_sharpe


def check(search: FamilyConfirmation, settings: ConfirmSettings) -> StageResult:
    psr, threshold = search.walk_forward_psr, settings.min_walk_forward_psr
    if psr is None:
        detail = f"The {search.family} family's walk-forward cannot be computed. {search.fault}"
        return StageResult(False, detail, None, threshold)
    lead = f"Trading the {search.family} family's best parameters so far, over {counted(search.steps, 'step')}, gives"
    return _result(lead, search.walk_forward_ir, psr, threshold)


def check_thesis(
    scored: ScoredTrial, benchmarks: Benchmarks, cycles: Sequence[Mask], settings: GateSettings
) -> StageResult:
    shape = moments(walk_forward_residuals(scored.returns, benchmarks, cycles))
    threshold = settings.confirm.min_walk_forward_psr
    if shape is None:
        return StageResult(False, "Nothing to judge. Its returns beyond the market's never vary.", None, threshold)
    lead = f"Over the {len(cycles) - 1} cycles after its first, each at the index beta of those before, it has"
    return _result(lead, annual(shape.sharpe), probabilistic_sharpe(shape), threshold)


def walk_forward_residuals(returns: Floats, benchmarks: Benchmarks, cycles: Sequence[Mask]) -> Floats:
    """Each cycle but the first, less the index at the beta of the cycles before it. Positions carry across."""
    ahead, past = [], cycles[0]
    for cycle in cycles[1:]:
        betas = fit_betas(returns[past], benchmarks.where(past).factors)
        ahead.append(residual_returns(returns[cycle], benchmarks.where(cycle).factors, betas))
        past = past | cycle
    return np.concatenate(ahead)


def _result(lead: str, ir: float | None, psr: float, threshold: float) -> StageResult:
    passed = psr >= threshold
    detail = (
        f"It {'holds' if passed else 'is too weak'} on later dates. {lead} an edge (IR) of {spell(ir)}. The chance "
        f"that the true edge is above zero (PSR) is {spell_probability(psr)} (at least {threshold:g} passes)."
    )
    return StageResult(passed, detail, psr, threshold)
