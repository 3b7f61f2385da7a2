import math
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import rankdata

from rdco_assets.validation.stats.overfitting import Overfitting, probability_of_overfitting

WORKED_EXAMPLE = (
    np.array(
        [
            [-2, 3, 0, 5, 4, 0, 3, -1],
            [3, 2, 0, 3, 4, 2, -2, 4],
            [5, -1, 5, 2, -2, 0, 5, 1],
            [4, 3, -1, -2, -2, 2, 2, 2],
        ]
    ).T
    / 100
)


def slow_splits(returns, blocks):
    """The winner, its rank, the logit and its Sharpe ratio out of sample, for each split, straight from the rows."""

    def sharpe_ratios(rows):
        return [column.mean() / column.std(ddof=1) if np.ptp(column) else 0.0 for column in np.vstack(rows).T.copy()]

    pieces = np.split(returns[len(returns) % blocks :], blocks)
    for chosen in combinations(range(blocks), blocks // 2):
        winner = np.argmax(sharpe_ratios([pieces[block] for block in chosen]))
        tested = sharpe_ratios([pieces[block] for block in range(blocks) if block not in chosen])
        rank = rankdata(tested)[winner]
        share = rank / (returns.shape[1] + 1)
        yield winner, rank, math.log(share / (1 - share)), tested[winner]


def noise(seed, bars, cells):
    return np.random.default_rng(seed).normal(0, 0.01, (bars, cells))


def test_the_worked_example():
    assert probability_of_overfitting(WORKED_EXAMPLE.T, 4) == Overfitting(4 / 6, 1 / 6, splits=6, distinct_cells=4)


def test_the_slow_twin_gives_each_split_of_the_worked_example():
    expected = [
        (1, 4, 1.3863, 0.7071),
        (1, 2, -0.4055, 0.4539),
        (3, 1, -1.3863, -0.3962),
        (1, 2, -0.4055, 0.6654),
        (2, 1, -1.3863, 0.1608),
        (1, 4, 1.3863, 1.4142),
    ]
    np.testing.assert_allclose(list(slow_splits(WORKED_EXAMPLE, 4)), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize(("blocks", "cells"), [(2, 5), (4, 6), (6, 15), (10, 8), (12, 7)])
def test_against_the_slow_twin_with_flat_stretches_and_ties(blocks, cells):
    returns = noise(blocks, 247, cells)
    returns[:190, 0] = 0
    returns[60:, 1] = 0.0003
    returns[:180, 2] = returns[:180, 3]
    _, _, logits, tested = np.array(list(slow_splits(returns, blocks))).T
    expected = Overfitting(np.mean(logits <= 0), np.mean(tested <= 0), len(logits), cells)
    assert probability_of_overfitting(returns.T, blocks) == expected


@pytest.mark.parametrize("annual_sharpe", [0, 1.5])
def test_equally_good_cells_average_a_half_whatever_their_edge(annual_sharpe):
    rng = np.random.default_rng(0)
    draws = []
    for _ in range(200):
        shocks = (rng.normal(size=(500, 1)) + rng.normal(size=(500, 30))) / math.sqrt(2)
        draws.append(probability_of_overfitting(0.01 * (shocks + annual_sharpe / math.sqrt(252)).T, 10).pbo)
    # One draw has a standard deviation near 0.17, so this is four standard errors.
    assert np.mean(draws) == pytest.approx(0.5, abs=0.05)


def test_a_cell_that_is_truly_best_is_not_overfitted():
    returns = noise(0, 1000, 20)
    returns[:, 7] += 0.005
    assert probability_of_overfitting(returns.T, 10) == Overfitting(0, 0, 252, 20)


def test_copies_of_a_cell_count_once():
    padded = np.hstack([WORKED_EXAMPLE, *[WORKED_EXAMPLE[:, 3:]] * 9, np.where(WORKED_EXAMPLE, WORKED_EXAMPLE, -0.0)])
    assert probability_of_overfitting(padded.T, 4) == probability_of_overfitting(WORKED_EXAMPLE.T, 4)


def test_the_oldest_spare_bars_are_dropped():
    longer = np.vstack([100 * noise(0, 3, 4), WORKED_EXAMPLE])
    assert probability_of_overfitting(longer.T, 4) == probability_of_overfitting(WORKED_EXAMPLE.T, 4)


@pytest.mark.parametrize("copies", [1, 3])
def test_one_distinct_cell_still_has_a_loss_share(copies):
    returns = np.tile(noise(0, 1000, 1) + 0.005, copies)
    assert probability_of_overfitting(returns.T, 10) == Overfitting(1, 0, 252, distinct_cells=1)
    assert probability_of_overfitting(-returns.T, 10).loss_share == 1


def test_rounding_noise_does_not_win():
    steady = 0.0001 + 1e-14 * noise(0, 1000, 1)
    assert probability_of_overfitting(steady.T, 10).loss_share == 1
    assert probability_of_overfitting(1e-14 * (noise(0, 1000, 1) + 0.01).T, 10).loss_share == 1


@pytest.mark.parametrize(
    ("returns", "blocks", "message"),
    [
        (WORKED_EXAMPLE, 3, "even"),
        (WORKED_EXAMPLE, 0, "even"),
        (WORKED_EXAMPLE, 10, "too few"),
        (WORKED_EXAMPLE[:, :0], 4, "at least one cell"),
        (WORKED_EXAMPLE[:, 0], 4, "same bars"),
        (WORKED_EXAMPLE * np.nan, 4, "finite"),
    ],
)
def test_bad_input_is_refused(returns, blocks, message):
    with pytest.raises(ValueError, match=message):
        probability_of_overfitting(returns.T, blocks)
