import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skfolio.model_selection import CombinatorialPurgedCV

from rdco_assets.validation.stats.purging import cpcv_paths, purged_train


def trainers(rows, span, test, embargo=0):
    return np.flatnonzero(purged_train(np.arange(rows) + span, np.isin(np.arange(rows), test), embargo)).tolist()


def slow_purged_train(label_ends, test, embargo):
    barred = {bar for row, held in enumerate(test) if held for bar in range(row, label_ends[row] + embargo + 1)}
    return [barred.isdisjoint(range(row, end + 1)) for row, end in enumerate(label_ends)]


def test_labels_that_straddle_the_test_fold_are_purged_on_both_sides():
    assert trainers(10, 2, [5, 6, 7, 8, 9]) == [0, 1, 2]
    assert trainers(10, 2, [0, 1, 2, 3, 4]) == [7, 8, 9]


def test_rows_between_two_test_runs_still_train():
    assert trainers(12, 1, [2, 9]) == [0, 4, 5, 6, 7, 11]


def test_the_embargo_follows_each_run_and_precedes_none():
    assert trainers(16, 1, [2, 9], embargo=2) == [0, 6, 7, 13, 14, 15]


def test_a_long_label_early_in_a_run_sets_how_far_the_purge_reaches():
    train = purged_train(np.array([0, 4, 2, 3, 4, 5]), np.isin(np.arange(6), [1, 2]), 0)
    assert np.flatnonzero(train).tolist() == [0, 5]


@given(
    st.lists(st.tuples(st.integers(0, 8), st.sampled_from([False, False, False, True])), max_size=60), st.integers(0, 5)
)
def test_the_purge_agrees_with_a_slow_twin(rows, embargo):
    label_ends = [row + span for row, (span, _) in enumerate(rows)]
    test = [held for _, held in rows]
    train = purged_train(np.array(label_ends, dtype=int), np.array(test, dtype=bool), embargo)
    assert train.tolist() == slow_purged_train(label_ends, test, embargo)


@pytest.mark.parametrize(
    ("label_ends", "embargo", "cause"), [([0, 0], 0, "label"), ([0], 0, "label"), ([0, 1], -1, "negative")]
)
def test_impossible_labels_and_embargoes_are_refused(label_ends, embargo, cause):
    with pytest.raises(ValueError, match=cause):
        purged_train(np.array(label_ends), np.array([False, True]), embargo)


@pytest.mark.parametrize(
    ("groups", "held_out", "split_count", "path_count"),
    [(6, 2, 15, 5), (10, 2, 45, 9), (8, 3, 56, 21), (10, 5, 252, 126), (16, 8, 12870, 6435), (4, 1, 4, 1)],
)
def test_the_paths_use_every_held_out_group_once(groups, held_out, split_count, path_count):
    splits, paths = cpcv_paths(groups, held_out)
    assert (len(splits), paths.shape) == (split_count, (path_count, groups))
    taken = sorted((split, group) for path in paths.tolist() for group, split in enumerate(path))
    assert taken == [(number, group) for number, split in enumerate(splits) for group in split]


def test_the_second_path_is_the_one_in_the_book():
    assert (cpcv_paths(6, 2)[1][1] + 1).tolist() == [2, 6, 6, 7, 8, 9]


@pytest.mark.parametrize(("groups", "held_out"), [(6, 2), (10, 2), (8, 3), (10, 5)])
def test_splits_and_paths_agree_with_skfolio(groups, held_out):
    oracle = CombinatorialPurgedCV(n_folds=groups, n_test_folds=held_out)
    splits, paths = cpcv_paths(groups, held_out)
    np.testing.assert_array_equal(splits, oracle.test_set_index)
    np.testing.assert_array_equal(paths, oracle.recombined_paths.T)


@pytest.mark.parametrize("held_out", [0, 6])
def test_a_split_needs_both_sides(held_out):
    with pytest.raises(ValueError, match="of 6 groups"):
        cpcv_paths(6, held_out)
