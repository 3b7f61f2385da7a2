"""Purging, the embargo, and the paths of combinatorial purged cross-validation (CPCV).

López de Prado (2018), Advances in Financial Machine Learning, chapters 7 and 12.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray


def purged_train(label_ends: NDArray[np.integer], test: NDArray[np.bool_], embargo: int) -> NDArray[np.bool_]:
    """The rows that may train when the rows marked in `test` are held out.

    Row i's label spans rows i to `label_ends[i]` inclusive, and may end past the last row. A row is purged if its span
    meets a test row's. Each separate run of test rows also bars the `embargo` rows after its last label has ended.
    """
    rows = np.arange(len(test))
    if label_ends.shape != test.shape or (label_ends < rows).any():
        raise ValueError("Each row needs a label that ends on that row or later.")
    if embargo < 0:
        raise ValueError(f"An embargo of {embargo} rows is negative.")
    train = np.ones(len(test), dtype=np.bool_)
    runs = np.flatnonzero(np.diff(test, prepend=False, append=False)).reshape(-1, 2)
    for first, stop in runs:
        train &= (label_ends < first) | (rows > label_ends[first:stop].max() + embargo)
    return train


def cpcv_paths(groups: int, held_out: int) -> tuple[list[tuple[int, ...]], NDArray[np.int64]]:
    """Each split's held-out groups in lexicographic order and, as paths by groups, the split each group is taken from.

    There are C(groups, held_out) splits and C(groups - 1, held_out - 1) paths. Path p takes each group from the p-th
    split that holds it out. Groups, splits and paths are numbered from 0.
    """
    if not 0 < held_out < groups:
        raise ValueError(f"Holding out {held_out} of {groups} groups leaves nothing to test or nothing to train on.")
    splits = list(combinations(range(groups), held_out))
    holding = [[number for number, split in enumerate(splits) if group in split] for group in range(groups)]
    return splits, np.array(holding, dtype=np.int64).T
