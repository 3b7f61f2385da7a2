"""The confirm stage: would the search itself have worked, had it been run on fewer dates and judged on the rest?"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rdco_assets.core.blas import one_blas_thread
from rdco_assets.core.errors import StrategyError
from rdco_assets.core.units import BARS_PER_YEAR, Floats, Horizon
from rdco_assets.core.words import counted
from rdco_assets.validation.gates.cpcv import cpcv_returns
from rdco_assets.validation.gates.settings import ConfirmSettings
from rdco_assets.validation.gates.stages import StageResult, spell, spell_probability
from rdco_assets.validation.measure.benchmarks import Benchmarks, own_residuals
from rdco_assets.validation.measure.replays import Replays
from rdco_assets.validation.measure.scored_trial import ScoredTrial
from rdco_assets.validation.measure.walk_forward_steps import choose_steps, hit_rate, step_starts
from rdco_assets.validation.stats.selection import Selector
from rdco_assets.validation.stats.sharpe import annual, annual_sharpe, moments, probabilistic_sharpe

HOLDING_BARS: dict[Horizon, int] = {"daily": 1, "weekly": 5, "monthly": 21}
# A walk-forward shorter than this says nothing.
MIN_WALK_BARS = BARS_PER_YEAR // 2


@dataclass(frozen=True)
class FamilyConfirmation:
    """A row of `family_confirmations`, where the columns are described."""

    surface: str
    family: str
    steps: int = 0
    walk_forward_ir: float | None = None
    walk_forward_psr: float | None = None
    fault: str | None = None
    months: int = 0
    hit_rate: float | None = None
    predicted_hit_rate: float | None = None
    hit_rate_floor: float | None = None
    path_irs: list[float] = field(default_factory=list)
    # The walk-forward's own, which end with the scored dates. They are drawn, and not stored.
    residuals: Floats = field(default_factory=lambda: np.empty(0), compare=False, repr=False)

    @property
    def positive_paths(self) -> int:
        return sum(ir > 0 for ir in self.path_irs)


@one_blas_thread()
def confirm_family(
    surface: str,
    family: str,
    pools: Sequence[Sequence[ScoredTrial]],
    benchmarks: Benchmarks,
    replays: Replays,
    settings: ConfirmSettings,
) -> FamilyConfirmation:
    """One cell is chosen from each pool, and their returns are averaged. Only an ensemble has more than one pool.

    A pool has all of a family's trials on the surface that vary, whatever the other gates said.
    """
    if not all(pools):
        return FamilyConfirmation(surface, family, fault="No cell has any returns.")
    selectors = [Selector([cell.returns for cell in cells], benchmarks.factors) for cells in pools]
    holding_bars = max(HOLDING_BARS[cell.trial.candidate.horizon] for cells in pools for cell in cells)
    paths = np.mean([cpcv_returns(selector, holding_bars, settings) or [] for selector in selectors], axis=0)
    found = FamilyConfirmation(
        surface, family, path_irs=[annual_sharpe(own_residuals(p, benchmarks)) or 0.0 for p in paths]
    )

    starts = step_starts(benchmarks.dates, replays.surface.cycle_starts, settings.min_past_bars)
    if not starts or len(benchmarks.dates) - starts[0] < MIN_WALK_BARS:
        return replace(found, fault=f"No step has {settings.min_past_bars} bars before it and {MIN_WALK_BARS} after.")
    walks = [choose_steps(selector, benchmarks, starts) for selector in selectors]
    legs = [[(s.first, cells[s.cell].trial) for s in steps] for cells, steps in zip(pools, walks, strict=True)]
    try:
        returns = np.mean([replays.walk_forward(own).returns for own in legs], axis=0)
    except StrategyError as error:
        return replace(found, fault=f"A chosen cell no longer runs. {error}")
    ahead = benchmarks.where(np.arange(len(benchmarks.dates)) >= starts[0])
    residuals = own_residuals(returns, ahead)
    if (shape := moments(residuals)) is None:
        return replace(found, fault="Its residual returns never vary.")
    hits = hit_rate(residuals, ahead.dates, [step for steps in walks for step in steps], settings.hit_rate_confidence)
    return replace(
        found,
        steps=len(starts),
        walk_forward_ir=annual(shape.sharpe),
        walk_forward_psr=probabilistic_sharpe(shape),
        months=hits.months,
        hit_rate=hits.realised,
        predicted_hit_rate=hits.predicted,
        hit_rate_floor=hits.floor,
        residuals=residuals,
    )


def walk_forward_finding(trial_id: str, found: FamilyConfirmation, settings: ConfirmSettings) -> StageResult:
    psr, bar = found.walk_forward_psr, settings.min_walk_forward_psr
    if psr is None:
        detail = f"The {found.family} family's walk-forward cannot be computed. {found.fault}"
    else:
        detail = (
            f"Trading the {found.family} family's best cell so far, over {counted(found.steps, 'step')}, gives an "
            "IR of "
            f"{spell(found.walk_forward_ir)} and a PSR of {spell_probability(psr)} (at least {bar:g} passes)."
        )
    return StageResult(trial_id, "walk_forward", psr is not None and psr >= bar, psr, bar, detail)


def cpcv_finding(trial_id: str, found: FamilyConfirmation, settings: ConfirmSettings) -> StageResult:
    bar = settings.min_positive_paths
    if not found.path_irs:
        return StageResult(
            trial_id, "cpcv", False, None, bar, "CPCV cannot be computed: too few bars are left to choose on."
        )
    share = found.positive_paths / len(found.path_irs)
    detail = (
        f"With the {found.family} family's cell chosen again in every split, {found.positive_paths} of "
        f"{len(found.path_irs)} paths have an IR above 0 ({bar:.0%} must), from {spell(min(found.path_irs))} to "
        f"{spell(max(found.path_irs))}."
    )
    return StageResult(trial_id, "cpcv", share >= bar, share, bar, detail)
