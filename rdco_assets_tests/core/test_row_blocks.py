import numpy as np
import pytest

from rdco_assets.core.row_blocks import BLOCK_VALUES, row_blocks


@pytest.mark.parametrize("shape", [(0, 3), (5, 0), (7, 1), (1000, 100), (3, BLOCK_VALUES + 1)])
def test_the_blocks_hold_each_row_once_and_in_order(shape):
    rows = range(shape[0])
    assert [row for block in row_blocks(np.empty(shape)) for row in rows[block]] == list(rows)
