"""The wait for whole commands, over that for a bare vectorbt script. `python -m benchmarks.answers demo` times one."""

import shutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks import prices
from benchmarks.commands import count_trials, list_10_000_trials, python, sealed_workspace, wait_for
from benchmarks.measuring import show

SPY_ROWS = ("first", "again", "report", "many")
ROWS = (*SPY_ROWS, "notebook", "replay", "demo", "stocks")
REPEATS = 5
LONG_REPEATS = 3
YEAR_BARS = 252
MOST_BYTES = 3e9
MEMORY_INTERVAL_SECONDS = 0.1


@dataclass(frozen=True)
class Peer:
    bars: Path

    def seconds(self) -> float:
        return python(self.bars.parent, "-m", "benchmarks.bare_script", self.bars)[0]

    def ratios(self, work: Callable[[], float], repeats: int) -> tuple[list[float], str]:
        """Each time over the mean of the peer's just before and after it, since a machine's speed drifts."""
        times, peers = [], [self.seconds()]
        for _ in range(repeats):
            times.append(work())
            peers.append(self.seconds())
        ratios = [2 * own / (before + after) for own, before, after in zip(times, peers, peers[1:], strict=False)]
        spread = f"from {min(ratios):.2f}x to {max(ratios):.2f}x"
        return ratios, f"{median(times):.2f} s against {median(peers):.2f} s, {spread}."

    def compare(self, name: str, work: Callable[[], float], most: float, goal: float, repeats: int = REPEATS) -> float:
        ratios, detail = self.ratios(work, repeats)
        show(name, median(ratios), f"{detail} The goal is {goal:g}x.", most=most)
        return median(ratios)


@contextmanager
def copy_of(root: Path) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(shutil.copytree(root, Path(folder) / root.name))


def with_peak_bytes(work: Callable[[], float]) -> tuple[float, int]:
    """Its result, and the most that was resident at once in the processes that it started. Shared pages count twice."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while wait([running], MEMORY_INTERVAL_SECONDS).not_done:
            with suppress(psutil.Error):  # One has just ended.
                peak = max(peak, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))
    return running.result(), peak


def on_a_copy(root: Path, *arguments: object) -> float:
    with copy_of(root) as copy:
        return wait_for(copy, *arguments)


def on_spy(rows: set[str], peer: Peer) -> None:
    with sealed_workspace() as sealed, copy_of(sealed) as root:
        wait_for(root, "run", "--yes")
        if "first" in rows:
            name = f"First `rdco run` on SPY, {count_trials(root)} trials"
            peer.compare(name, lambda: on_a_copy(sealed, "run", "--yes"), 1.5, 1)
        if rows & {"again", "many"}:
            again = peer.compare("`rdco run` with nothing new", lambda: wait_for(root, "run", "--yes"), 0.6, 0.3)
        if "report" in rows:
            peer.compare("`rdco report`", lambda: wait_for(root, "report"), 1, 0.5)
    if "many" in rows:
        with sealed_workspace() as root:
            list_10_000_trials(root)
            wait_for(root, "run", "--yes")
            ratios, detail = peer.ratios(lambda: wait_for(root, "run", "--yes"), REPEATS)
            show(f"Nothing new at {count_trials(root):,} trials, over SPY's", median(ratios) / again, detail, most=2)


def notebook(peer: Peer) -> None:
    def one_more() -> float:
        with copy_of(sealed) as root:
            return float(python(root, "-m", "benchmarks.notebook")[1].split()[-1])

    with sealed_workspace() as sealed:
        peer.compare("One more strategy of 9 trials from a notebook", one_more, 0.5, 0.2)


def replay(peer: Peer) -> None:
    dates = prices.spy()["date"].sort()
    with sealed_workspace(as_of=dates[-1 - YEAR_BARS]) as root:
        wait_for(root, "run", "--yes")
        wait_for(root, "incubate", "momentum", "--yes")
        year = "daily", "--replay", "--as-of", dates[-1]
        peer.compare("A year of `rdco daily --replay`", lambda: on_a_copy(root, *year), 3, 1, LONG_REPEATS)


def demo(peer: Peer) -> None:
    def whole() -> float:
        with TemporaryDirectory() as folder:
            return wait_for(root := Path(folder) / "demo", "demo", root)

    peer.compare("`rdco demo`", whole, 6, 3, LONG_REPEATS)


def stocks(peer: Peer) -> None:
    peaks = []

    def first_run() -> float:
        with copy_of(sealed) as root:
            seconds, peak = with_peak_bytes(lambda: wait_for(root, "run", "--yes"))
            count_trials(root)
        peaks.append(peak)
        return seconds

    with sealed_workspace(prices.stocks(500)) as sealed:
        peer.compare("First `rdco run` on 500 stocks", first_run, 8, 4, LONG_REPEATS)
    show("Its memory over all its processes, over 3 GB", max(peaks) / MOST_BYTES, f"{max(peaks) / 1e9:.2f} GB.", most=1)


if __name__ == "__main__":
    chosen = set(sys.argv[1:] or ROWS)
    if unknown := chosen - set(ROWS):
        sys.exit(f"There is no row {', '.join(sorted(unknown))}. Choose from {', '.join(ROWS)}.")
    with TemporaryDirectory() as scratch:
        bare = Peer(Path(scratch) / "bars.parquet")
        prices.spy().write_parquet(bare.bars)
        bare.seconds()  # Warms its caches.
        if chosen & set(SPY_ROWS):
            on_spy(chosen, bare)
        for row in (notebook, replay, demo, stocks):
            if row.__name__ in chosen:
                row(bare)
