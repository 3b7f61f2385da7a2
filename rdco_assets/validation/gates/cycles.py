"""What a thesis must show on TRAIN. It has too few trades for the sweep's gates, so it is judged cycle by cycle."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np

from rdco_assets.core.units import Dates, Floats
from rdco_assets.validation.gates.settings import ConfirmSettings
from rdco_assets.validation.gates.stages import StageResult, spell, spell_probability, spell_sharpe
from rdco_assets.validation.measure.benchmarks import Benchmarks, Mask, own_residuals
from rdco_assets.validation.measure.periods import total_returns
from rdco_assets.validation.measure.scored_trial import ScoredTrial
from rdco_assets.validation.measure.walk_forward_steps import step_starts
from rdco_assets.validation.stats.residuals import fit_betas, residual_returns
from rdco_assets.validation.stats.sharpe import annual, annual_sharpe, moments, probabilistic_sharpe

MIN_CYCLES = 3


@dataclass(frozen=True)
class Cycle:
    """Total returns over one cycle, and how the thesis does on all the other cycles together."""

    first: date
    last: date
    thesis_return: float
    hold_return: float
    index_return: float
    ir_without: float | None
    holds_without: bool


def cycle_masks(dates: Dates, cycle_starts: Sequence[date], min_past_bars: int) -> list[Mask]:
    """The bars of each cycle. A start too early to have a past of `min_past_bars` begins no cycle of its own."""
    starts, bars = step_starts(dates, cycle_starts, min_past_bars) if cycle_starts else [], np.arange(len(dates))
    return [(first <= bars) & (bars < end) for first, end in pairwise([0, *starts, len(dates)])]


def walk_forward_residuals(returns: Floats, benchmarks: Benchmarks, cycles: Sequence[Mask]) -> Floats:
    """Each cycle but the first, less the index at the beta of the cycles before it. Positions carry across."""
    ahead, past = [], cycles[0]
    for cycle in cycles[1:]:
        betas = fit_betas(returns[past], benchmarks.where(past).factors)
        ahead.append(residual_returns(returns[cycle], benchmarks.where(cycle).factors, betas))
        past = past | cycle
    return np.concatenate(ahead)


def leave_each_out(scored: ScoredTrial, benchmarks: Benchmarks, cycles: Sequence[Mask]) -> list[Cycle]:
    told = []
    for cycle in cycles:
        rest, track = benchmarks.where(~cycle), scored.track.where(~cycle)
        ir, sharpe = annual_sharpe(own_residuals(track.returns, rest)), rest.after_tax_sharpe(track)
        index = rest.hold_sharpes[1]
        holds = ir is not None and sharpe is not None and index is not None and ir > 0 and sharpe > index
        first, last = benchmarks.dates[cycle][[0, -1]].tolist()
        told.append(Cycle(first, last, *total_returns(scored.track, benchmarks, cycle), ir, holds))
    return told


def worth_finding(scored: ScoredTrial, benchmarks: Benchmarks) -> StageResult:
    sharpe, (own, index) = scored.measurement.after_tax_sharpe, benchmarks.hold_sharpes
    passed = benchmarks.is_beaten_by(sharpe)
    detail = (
        f"Its Sharpe ratio after costs and tax, {spell_sharpe(sharpe, scored.measurement.fills)}, "
        f"{'meets' if passed else 'falls short of'} its threshold: above the index's {spell(index)}, and not under the "
        f"{spell(own)} of buying and holding its symbols."
    )
    return StageResult(scored.trial.id, "worth", passed, sharpe, benchmarks.best_hold, detail)


def walk_finding(
    scored: ScoredTrial, benchmarks: Benchmarks, cycles: Sequence[Mask], settings: ConfirmSettings
) -> StageResult:
    shape, bar = moments(walk_forward_residuals(scored.returns, benchmarks, cycles)), settings.min_walk_forward_psr
    if shape is None:
        return StageResult(scored.trial.id, "walk_forward", False, None, bar, "Its residual returns never vary.")
    psr = probabilistic_sharpe(shape)
    detail = (
        f"Over the {len(cycles) - 1} cycles after its first, each at the index beta of those before, it has an IR of "
        f"{spell(annual(shape.sharpe))} and a PSR of {spell_probability(psr)} (at least {bar:g} passes)."
    )
    return StageResult(scored.trial.id, "walk_forward", psr >= bar, psr, bar, detail)


def cycles_finding(trial_id: str, cycles: Sequence[Cycle]) -> StageResult:
    """All must hold. A thesis that owes everything to one cycle fails only when that one is left out."""
    needed = [f"{cycle.first} to {cycle.last}" for cycle in cycles if not cycle.holds_without]
    held = len(cycles) - len(needed)
    detail = (
        f"With one cycle left out at a time, it keeps an IR above 0 and beats the index in {held} of {len(cycles)} "
        f"(all must).{f' It fails without {needed[0]}.' if needed else ''}"
    )
    return StageResult(trial_id, "cycles", not needed, held, len(cycles), detail)
