"""The probability of backtest overfitting, by combinatorially symmetric cross-validation (CSCV).

Bailey, Borwein, López de Prado and Zhu, "The Probability of Backtest Overfitting" (2017).
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.units import Floats
from rdco_assets.validation.stats.sharpe import ROUNDING_NOISE

# Bounds memory: 16 blocks make 12,870 splits.
SPLITS_AT_ONCE = 32


@dataclass(frozen=True)
class Overfitting:
    """How the cell that wins in sample does out of sample."""

    pbo: float
    """The share of splits in which it ranks at or below the median. It says little about a handful of cells."""

    loss_share: float
    """The share of splits in which its Sharpe ratio is not above zero."""

    splits: int
    distinct_cells: int


def probability_of_overfitting(cells: Iterable[Floats], blocks: int) -> Overfitting:
    """CSCV of each cell's daily returns, cut into an even number of equal contiguous `blocks`.

    For each choice of half the blocks, the cell with the best Sharpe ratio on them (the first, in a tie) is ranked on
    the other half, from 1 for the worst, with ties averaged. With w = rank / (N + 1), PBO is the share of splits where
    ln(w / (1 - w)) <= 0; for a single cell that is all of them.

    The oldest bars that do not fill a block are dropped. Identical cells count once, so that copies cannot move a rank.
    A cell that is flat in a half has a Sharpe ratio of 0 there.
    """
    sums, squares, bars = _block_sums(cells, blocks)

    # In lexicographic order, the complements of the choices are the choices reversed.
    halves = np.array(list(combinations(range(blocks), blocks // 2)))
    splits = len(halves)
    overfitted = losses = 0
    for first in range(0, splits, SPLITS_AT_ONCE):
        batch = slice(first, first + SPLITS_AT_ONCE)
        in_sample = _sharpe_ratios(sums, squares, halves[batch], bars // 2)
        out_of_sample = _sharpe_ratios(sums, squares, halves[::-1][batch], bars // 2)
        winners = np.take_along_axis(out_of_sample, in_sample.argmax(axis=1, keepdims=True), axis=1)
        # An averaged rank is at most (N + 1) / 2 exactly when no more cells lie below it than above.
        overfitted += int(((out_of_sample < winners).sum(axis=1) <= (out_of_sample > winners).sum(axis=1)).sum())
        losses += int((winners <= 0).sum())
    return Overfitting(overfitted / splits, losses / splits, splits, sums.shape[1])


def _block_sums(cells: Iterable[Floats], blocks: int) -> tuple[Floats, Floats, int]:
    """The sums of returns and of their squares, blocks by distinct cells, and the bars used. No returns are kept."""
    if blocks < 2 or blocks % 2:
        raise ValueError(f"blocks must be even and at least 2, not {blocks}.")
    distinct, shapes = {}, set()
    for returns in cells:
        shapes.add(returns.shape)
        if returns.ndim != 1 or len(shapes) > 1:
            raise ValueError(f"Each cell must have one return for each of the same bars, not the shapes {shapes}.")
        if len(returns) < max(blocks, 4):
            raise ValueError(f"{len(returns)} bars are too few for {blocks} blocks.")
        if not np.isfinite(returns).all():
            raise ValueError("Every return must be finite.")
        by_block = returns[len(returns) % blocks :].reshape(blocks, -1) + 0.0  # Adding zero turns -0.0 into 0.0.
        distinct[hashlib.sha256(by_block.tobytes()).digest()] = by_block.sum(axis=1), (by_block**2).sum(axis=1)
    if not distinct:
        raise ValueError("There must be at least one cell.")
    sums, squares = np.stack(list(distinct.values()), axis=2)
    return sums, squares, by_block.size


def _sharpe_ratios(sums: Floats, squares: Floats, halves: NDArray[np.int64], bars: int) -> Floats:
    """Halves by cells, up to a common factor that changes neither rank nor sign.

    Blocks are added elementwise, not by a matrix product, so that cells equal throughout a half tie exactly.
    """
    mean = sums[halves].sum(axis=1) / bars
    mean_square = squares[halves].sum(axis=1) / bars
    variance = mean_square - mean * mean
    # The subtraction leaves noise in proportion to the mean square, on top of the noise in the returns themselves.
    flat = variance <= ROUNDING_NOISE * mean_square + ROUNDING_NOISE**2
    return np.where(flat, 0.0, mean / np.sqrt(np.where(flat, 1.0, variance)))
