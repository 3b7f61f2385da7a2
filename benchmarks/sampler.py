"""Runs an `rdco` command, and writes where its main thread's time went: `python -m benchmarks.sampler OUT run`."""

import json
import re
import resource
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FrameType

import psutil

INTERVAL_SECONDS = 0.01
MEMORY_SECONDS = 0.5
REST = "Dagster and the rest"
# A sample belongs to the first of these that has a frame on the stack, named as path:function.
PARTS = {
    "Importing libraries": r"importlib\._bootstrap>:_find_and_load",
    "The lookahead check": r"plugin\.py:check_lookahead|early_checks\.py:<genexpr>",
    "Deciding day by day": r"past_wall\.py:day_by_day",
    "The sizing preview": r"submission\.py:sizing_preview",
    "The warehouse and the ledger": r"rdco_assets/(storage|holdout/ledger)/",
    "TRAIN and features": r"train\.py:load_train|data/(feed|surface|worlds)\.py",
    "The leakage audit": r"research/leakage_audit\.py",
    "The gates": r"validation/(gates/surface|verdict/rule)\.py",
    "Null tests": r"plugin\.py:null_result",
    "Signals": r"plugin\.py:(weights|load)",
    "Signals and the engine, on two workers": r"two_workers\.py",
    "The engine and each trial's statistics": r"rdco_assets/engine/|sweep\.py:on_threads|measure/measurement\.py",
}


def part_of(frame: FrameType | None) -> str:
    places = []
    while frame:
        places.append(f"{frame.f_code.co_filename}:{frame.f_code.co_name}")
        frame = frame.f_back
    return next((part for part in PARTS if any(part in _parts_at(place) for place in places)), REST)


@cache
def _parts_at(place: str) -> set[str]:
    return {part for part, pattern in PARTS.items() if re.search(pattern, place)}


def peak_bytes() -> int:
    """The sum of the peaks of this process and its strategy workers. Off Linux, this one's alone."""
    statuses = [Path(f"/proc/{p.pid}/status") for p in (psutil.Process(), *psutil.Process().children(recursive=True))]
    peaks = [re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) for status in statuses if status.exists()]
    return 1024 * sum(int(peak[1]) for peak in peaks if peak) or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    output, seconds, last = Path(sys.argv.pop(1)), Counter[str](), time.perf_counter()

    peaks, next_look = [0], last

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal last, next_look
        if last > next_look:  # A worker may end before the command does.
            next_look = last + MEMORY_SECONDS
            with suppress(OSError, psutil.Error):
                peaks.append(peak_bytes())
        elapsed, last = time.perf_counter() - last, time.perf_counter()
        seconds[part_of(frame)] += elapsed

    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, INTERVAL_SECONDS, INTERVAL_SECONDS)
    try:
        from rdco_assets import cli

        cli.main()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        output.write_text(json.dumps({"parts": seconds, "peak_bytes": max(peak_bytes(), *peaks)}))


if __name__ == "__main__":
    main()
