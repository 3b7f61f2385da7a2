"""Runs cells through the engine."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from rdco_assets.core.trial import Candidate
from rdco_assets.core.units import Floats
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.spread import Result
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import Backtest, simulate
from rdco_assets.strategy.plugin import Plugin

WIDE_PRICES = 200_000
# One thread makes the weights, and cannot keep more than this many busy.
MOST_THREADS = 4
SLOW_SECONDS = 0.5


def is_wide(surface: Surface) -> bool:
    """Whether work on it costs by its number of prices, more than by the number of calls."""
    return surface.tape.close.size >= WIDE_PRICES


def candidate_weights(plugin: Plugin, candidate: Candidate, surface: Surface, unseen: range = range(0)) -> Floats:
    """The cell's weights, from the close before the first scored bar on."""
    return plugin.weights(candidate.params, surface.market, surface.start - 1, unseen)


def backtest(candidate: Candidate, weights: Floats, surface: Surface) -> Backtest:
    return simulate(surface.tape, weights, candidate.horizon, EngineSettings(**candidate.engine), surface.start)


def engine_threads(surface: Surface) -> int:
    """On a smaller surface more threads would wait for the GIL, and one is enough to overlap with the worker."""
    return min(os.cpu_count() or 1, MOST_THREADS) if is_wide(surface) else 1


def on_threads(jobs: Iterable[Callable[[], Result]], threads: int) -> Iterator[Result]:
    """Each job's result, in order. Jobs are drawn on this thread alone.

    After one that was slow to draw, every result is given before the next is drawn, so an interrupt loses little.
    """
    with ThreadPoolExecutor(threads) as pool:
        running, asked = deque[Future[Result]](), time.monotonic()
        for job in jobs:
            running.append(pool.submit(job))
            ahead = threads if time.monotonic() - asked < SLOW_SECONDS else 0
            while len(running) > ahead:
                yield running.popleft().result()
            asked = time.monotonic()
        yield from (future.result() for future in running)
