"""Leave one cycle out: does a thesis hold without each of its cycles in turn?"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np

from rdco_assets.core.units import Dates, Mask
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.measure.benchmarks import Benchmarks, own_residuals
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.measure.periods import total_returns
from rdco_assets.validation.measure.walk_forward_steps import step_starts
from rdco_assets.validation.stats.sharpe import annual_sharpe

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


def leave_each_out(scored: ScoredTrial, benchmarks: Benchmarks, cycles: Sequence[Mask]) -> list[Cycle]:
    results = []
    for cycle in cycles:
        rest, track = benchmarks.where(~cycle), scored.track.where(~cycle)
        ir, sharpe = annual_sharpe(own_residuals(track.returns, rest)), rest.after_tax_sharpe(track)
        index = rest.hold_sharpes[1]
        holds = ir is not None and sharpe is not None and index is not None and ir > 0 and sharpe > index
        first, last = benchmarks.dates[cycle][[0, -1]].tolist()
        results.append(Cycle(first, last, *total_returns(scored.track, benchmarks, cycle), ir, holds))
    return results


def check(cycles: Sequence[Cycle]) -> StageResult:
    """All must hold. A thesis that owes everything to one cycle fails only when that one is left out."""
    needed = [f"{cycle.first} to {cycle.last}" for cycle in cycles if not cycle.holds_without]
    held = len(cycles) - len(needed)
    conclusion = f"It fails without {needed[0]}" if needed else "It rests on no one cycle"
    detail = (
        f"{conclusion}. With one cycle left out at a time, it keeps an edge (IR) above 0 and beats the index in "
        f"{held} of {len(cycles)} (all must)."
    )
    return StageResult(not needed, detail, held, len(cycles))
