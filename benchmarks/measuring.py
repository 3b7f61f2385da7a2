"""Timing, and printing a figure beside its target. A missed target is reported; only a wrong answer is an error."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from rdco_assets.core.units import Floats

T = TypeVar("T")

# The engine drops trades under a millionth of equity, and vectorbt makes them.
TOLERANCE = 1e-6


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """Seconds on the clock, and the result."""
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def agree(ours: Floats, theirs: Floats) -> float:
    """The largest difference between two sets of daily returns, which must be under `TOLERANCE`."""
    difference = float(np.abs(ours - theirs).max())
    if not difference < TOLERANCE:
        raise SystemExit(f"The answers differ by {difference:.2g}.")
    return difference


def show(work: str, ratio: float, detail: str, *, least: float = 0.0, most: float = np.inf) -> None:
    target = f"at least {least:g}x" if least else f"at most {most:g}x"
    print(f"  {work}: {ratio:,.2f}x, {'met' if least <= ratio <= most else 'MISSED'} ({target}). {detail}")
