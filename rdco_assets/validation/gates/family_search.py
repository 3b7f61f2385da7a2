"""Repeats a family's search on fewer dates and trades the rest, for the stages that confirm it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from rdco_assets.core.blas import one_blas_thread
from rdco_assets.core.errors import StrategyError
from rdco_assets.core.units import HOLDING_BARS, Floats, Mask
from rdco_assets.validation.gates.settings import ConfirmSettings
from rdco_assets.validation.measure.benchmarks import Benchmarks, own_residuals
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.measure.replays import Replays
from rdco_assets.validation.measure.walk_forward_steps import Step, choose_steps, hit_rate, step_starts
from rdco_assets.validation.stats.purging import cpcv_paths, purged_train
from rdco_assets.validation.stats.selection import Selector
from rdco_assets.validation.stats.sharpe import annual, annual_sharpe, moments, probabilistic_sharpe

# A walk-forward shorter than this says nothing.
MIN_WALK_YEARS = 0.5
# TRAIN is cut into this many equal blocks, and a period is any run of this many of them.
BLOCKS, PERIOD_BLOCKS = 18, 4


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
    period_t: float | None = None
    period_start: date | None = None
    period_end: date | None = None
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
    holding_bars = max(HOLDING_BARS[cell.candidate.horizon] for cells in pools for cell in cells)

    def traded(walks: Sequence[Sequence[Step]]) -> Floats:
        legs = [[(s.first, cells[s.cell].trial) for s in steps] for cells, steps in zip(pools, walks, strict=True)]
        returns: Floats = np.mean([replays.walk_forward(own).returns for own in legs], axis=0)
        return returns

    cycle_starts = replays.surface.cycle_starts
    return confirm_search(surface, family, selectors, benchmarks, traded, settings, holding_bars, cycle_starts)


def confirm_search(
    surface: str,
    family: str,
    selectors: Sequence[Selector],
    benchmarks: Benchmarks,
    traded: Callable[[Sequence[Sequence[Step]]], Floats],
    settings: ConfirmSettings,
    holding_bars: int = 1,
    cycle_starts: Sequence[date] = (),
) -> FamilyConfirmation:
    """`traded` gives the returns, from the first step on, of following each selector's steps."""
    per_year, least_bars = benchmarks.per_year, int(MIN_WALK_YEARS * benchmarks.per_year)
    paths = np.mean([cpcv_returns(selector, holding_bars, settings) or [] for selector in selectors], axis=0)
    found = FamilyConfirmation(
        surface, family, path_irs=[annual_sharpe(own_residuals(p, benchmarks), per_year) or 0.0 for p in paths]
    )
    if weakest := weakest_without_a_period(selectors, benchmarks):
        found = replace(found, period_t=weakest[0], period_start=weakest[1], period_end=weakest[2])

    starts = step_starts(benchmarks.dates, cycle_starts, settings.min_past_bars)
    if not starts or len(benchmarks.dates) - starts[0] < least_bars:
        return replace(found, fault=f"No step has {settings.min_past_bars} bars before it and {least_bars} after.")
    walks = [choose_steps(selector, benchmarks, starts) for selector in selectors]
    try:
        returns = traded(walks)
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
        walk_forward_ir=annual(shape.sharpe, per_year),
        walk_forward_psr=probabilistic_sharpe(shape),
        months=hits.months,
        hit_rate=hits.realised,
        predicted_hit_rate=hits.predicted,
        hit_rate_floor=hits.floor,
        residuals=residuals,
    )


def without_each_period(bars: int) -> Mask:
    """Periods by bars, true for the bars outside it."""
    blocks = np.arange(bars) * BLOCKS // bars
    return np.array([(blocks < cut) | (blocks >= cut + PERIOD_BLOCKS) for cut in range(BLOCKS - PERIOD_BLOCKS + 1)])


def weakest_without_a_period(selectors: Sequence[Selector], benchmarks: Benchmarks) -> tuple[float, date, date] | None:
    """The lowest t statistic that the search finds with a period cut out and betas refitted, and that period's dates.

    None if some period leaves nothing that varies.
    """
    kept, found = without_each_period(len(benchmarks.dates)), []
    for others, winners in zip(kept, np.transpose([selector.best(kept) for selector in selectors]), strict=True):
        returns = np.mean([own.cells[cell][others] for own, cell in zip(selectors, winners, strict=True)], axis=0)
        if (shape := moments(own_residuals(returns, benchmarks.where(others)))) is None:
            return None
        period = benchmarks.dates[~others]
        found.append((shape.sharpe * math.sqrt(shape.bars), period[0].item(), period[-1].item()))
    return min(found)


def cpcv_returns(selector: Selector, holding_bars: int, settings: ConfirmSettings) -> list[Floats] | None:
    """The daily net returns of each path. None if purging leaves a split too little to choose on.

    A bar's label runs for `holding_bars`, since a position that is taken on it lasts that long.
    """
    bars = len(selector.factors.cash)
    rows = np.arange(bars)
    group_of = rows * settings.cpcv_groups // bars
    label_ends = np.minimum(rows + holding_bars, bars - 1)
    splits, paths = cpcv_paths(settings.cpcv_groups, settings.cpcv_held_out)
    trains = [purged_train(label_ends, np.isin(group_of, held_out), settings.embargo_bars) for held_out in splits]
    if min(train.sum() for train in trains) < bars // settings.cpcv_groups // 2:
        return None
    winners = selector.best(np.array(trains))
    return [
        np.concatenate([selector.cells[cell][group_of == group] for group, cell in enumerate(winners[path])])
        for path in paths
    ]
