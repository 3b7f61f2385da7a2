"""Splits a table of dates by symbols into blocks of rows that stay in the processor's cache."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

BLOCK_VALUES = 32_768


def row_blocks(table: NDArray[Any]) -> Iterator[slice]:
    """Several passes over each block in turn cost little more than one pass over a wide table."""
    rows = max(1, BLOCK_VALUES // max(1, table[:1].size))
    return (slice(first, first + rows) for first in range(0, len(table), rows))
