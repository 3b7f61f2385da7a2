"""CSCV with 16 blocks on 2,000 cells: from block sums, against recomputing each split's Sharpe ratios."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.stats import rankdata

from benchmarks import grids, prices
from benchmarks.measuring import show, timed
from rdco_assets.core.units import Floats
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets.validation.stats.overfitting import probability_of_overfitting

BLOCKS, SAMPLED_SPLITS = 16, 30
# With this many blocks, every split can be recomputed to check the answer.
FEW_BLOCKS = 6


def recomputed(by_bar: Floats, blocks: int, halves: Sequence[tuple[int, ...]]) -> tuple[float, float]:
    """PBO and the share of losses over some splits, as the paper describes them."""
    by_bar = by_bar[len(by_bar) % blocks :]
    block_of, outcomes = np.arange(len(by_bar)) * blocks // len(by_bar), []
    for half in halves:
        chosen = np.isin(block_of, half)
        inside, outside = (rows.mean(axis=0) / rows.std(axis=0) for rows in (by_bar[chosen], by_bar[~chosen]))
        winner = inside.argmax()
        outcomes.append((rankdata(outside)[winner] / (len(outside) + 1) <= 0.5, outside[winner] <= 0))
    pbo, loss_share = np.mean(outcomes, axis=0)
    return pbo, loss_share


if __name__ == "__main__":
    tape = prices.tape_of(prices.spy())
    cells = [simulate(tape, cell, "daily", EngineSettings(), 300).returns for cell in grids.crossovers(tape)]
    by_bar = np.column_stack(cells)
    found = probability_of_overfitting(cells, FEW_BLOCKS)
    expected = recomputed(by_bar, FEW_BLOCKS, list(combinations(range(FEW_BLOCKS), FEW_BLOCKS // 2)))
    if (found.pbo, found.loss_share) != expected:
        raise SystemExit(f"The answers differ: {found} against {expected}.")

    ours, found = timed(lambda: probability_of_overfitting(cells, BLOCKS))
    sample = list(combinations(range(BLOCKS), BLOCKS // 2))[:: math.ceil(found.splits / SAMPLED_SPLITS)]
    theirs = timed(lambda: recomputed(by_bar, BLOCKS, sample))[0] * found.splits / len(sample)
    detail = (
        f"{ours:.2f} s against {theirs:,.0f} s, scaled up from a sample of {len(sample)} of the {found.splits:,} "
        f"splits; {found.distinct_cells:,} distinct cells. Both agree on all splits of {FEW_BLOCKS} blocks."
    )
    show("From block sums", theirs / ours, detail, least=200)
