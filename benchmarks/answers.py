"""The wait for whole commands, over that for a bare vectorbt script. `python -m benchmarks.answers demo` times one."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks import prices
from benchmarks.commands import count_trials, list_10_000_trials, python, sealed_workspace, wait_for
from benchmarks.measuring import show

SPY_ROWS = ("first", "again", "report", "many")
ROWS = (*SPY_ROWS, "notebook", "replay", "demo", "stocks")
REPEATS = 3
YEAR_BARS = 252
MOST_BYTES = 3e9
MEMORY_INTERVAL_SECONDS = 0.1


def peer_seconds() -> float:
    """The first run only warms the caches."""
    with TemporaryDirectory() as folder:
        prices.spy().write_parquet(file := Path(folder) / "bars.parquet")
        times = [python(file.parent, "-m", "benchmarks.bare_script", file)[0] for _ in range(1 + REPEATS)]
    return median(times[1:])


def median_wait(root: Path, *arguments: str) -> float:
    return median(wait_for(root, *arguments) for _ in range(REPEATS))


def with_peak_bytes(work: Callable[[], float]) -> tuple[float, int]:
    """Its result, and the most that was resident at once in the processes that it started. Shared pages count twice."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while wait([running], MEMORY_INTERVAL_SECONDS).not_done:
            with suppress(psutil.Error):  # One has just ended.
                peak = max(peak, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))
    return running.result(), peak


def compare(work: str, seconds: float, peer: float, most: float, goal: float) -> None:
    show(work, seconds / peer, f"{seconds:.2f} s. The goal is {goal:g}x.", most=most)


def on_spy(rows: set[str], peer: float) -> None:
    with sealed_workspace() as root:
        first = wait_for(root, "run", "--yes")
        compare(f"First `rdco run` on SPY, {count_trials(root)} trials", first, peer, 1.5, 1)
        if rows & {"again", "many"}:
            again = median_wait(root, "run", "--yes")
            compare("`rdco run` with nothing new", again, peer, 0.6, 0.3)
        if "report" in rows:
            compare("`rdco report`", median_wait(root, "report"), peer, 1, 0.5)
    if "many" in rows:
        with sealed_workspace() as root:
            list_10_000_trials(root)
            wait_for(root, "run", "--yes")
            many = median_wait(root, "run", "--yes")
            show(f"Nothing new at {count_trials(root):,} trials, over SPY's", many / again, f"{many:.2f} s.", most=2)


def notebook(peer: float) -> None:
    with sealed_workspace() as root:
        _, printed = python(root, "-m", "benchmarks.notebook")
    compare("One more strategy of 9 trials from a notebook", float(printed.split()[-1]), peer, 0.5, 0.2)


def replay(peer: float) -> None:
    dates = prices.spy()["date"].sort()
    with sealed_workspace(as_of=dates[-1 - YEAR_BARS]) as root:
        wait_for(root, "run", "--yes")
        wait_for(root, "incubate", "momentum", "--yes")
        seconds = wait_for(root, "daily", "--replay", "--as-of", dates[-1])
    compare("A year of `rdco daily --replay`", seconds, peer, 3, 1)


def demo(peer: float) -> None:
    with TemporaryDirectory() as folder:
        root = Path(folder) / "demo"
        compare("`rdco demo`", wait_for(root, "demo", root), peer, 6, 3)


def stocks(peer: float) -> None:
    with sealed_workspace(prices.stocks(500)) as root:
        seconds, peak = with_peak_bytes(lambda: wait_for(root, "run", "--yes"))
        compare(f"First `rdco run` on 500 stocks, {count_trials(root)} trials", seconds, peer, 8, 4)
    show("Its memory over all its processes, over 3 GB", peak / MOST_BYTES, f"{peak / 1e9:.2f} GB.", most=1)


if __name__ == "__main__":
    chosen = set(sys.argv[1:] or ROWS)
    if unknown := chosen - set(ROWS):
        sys.exit(f"There is no row {', '.join(sorted(unknown))}. Choose from {', '.join(ROWS)}.")
    bare = peer_seconds()
    print(f"  The peer, a bare vectorbt script: {bare:.2f} s.")
    if chosen & set(SPY_ROWS):
        on_spy(chosen, bare)
    for row in (notebook, replay, demo, stocks):
        if row.__name__ in chosen:
            row(bare)
