"""The engine under all its rules, on two threads against one, through the sweep's own thread pool."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks import grids, prices
from benchmarks.measuring import show, timed
from rdco_assets.core.tape import Tape
from rdco_assets.core.units import DEFAULT_HORIZONS, Floats
from rdco_assets.discovery.sweep import on_threads
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate

SETTINGS = EngineSettings()


def backtest(tape: Tape, cells: Sequence[Floats]) -> list[Floats]:
    return [simulate(tape, weights, horizon, SETTINGS, 1).returns for weights in cells for horizon in DEFAULT_HORIZONS]


def compare(work: str, tape: Tape, cells: Sequence[Floats], cells_per_job: int) -> None:
    jobs = [partial(backtest, tape, cells[at : at + cells_per_job]) for at in range(0, len(cells), cells_per_job)]
    list(on_threads(jobs, 2))
    (one, expected), (two, returns) = (timed(partial(list, on_threads(jobs, threads))) for threads in (1, 2))
    if not np.array_equal(returns, expected):
        raise SystemExit("The answers differ.")
    show(work, one / two, f"{two:.2f} s against {one:.2f} s; the returns are identical.", least=1.6)


if __name__ == "__main__":
    stocks, spy = prices.tape_of(prices.stocks(500)), prices.tape_of(prices.spy())
    compare("500 stocks, 40 cells at three horizons", stocks, list(grids.leaders(stocks, 5)), cells_per_job=1)
    compare("SPY, 2,000 cells at three horizons", spy, grids.crossovers(spy), cells_per_job=50)
