"""Splits a table of dates by symbols into blocks of rows that stay in the processor's cache."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.units import Floats

BLOCK_VALUES = 32_768


def row_blocks(table: NDArray[Any]) -> Iterator[slice]:
    """Several passes over each block in turn cost little more than one pass over a wide table."""
    rows = max(1, BLOCK_VALUES // max(1, table[:1].size))
    return (slice(first, first + rows) for first in range(0, len(table), rows))


def row_sums(block: Floats) -> Floats:
    """`block.sum(axis=1)`, which takes several times as long on short rows."""
    sums: Floats = np.einsum("ij->i", block)
    return sums
