"""Runs an `rdco` command, and writes where its main thread's time went: `python -m benchmarks.sampler OUT run`."""

import json
import re
import resource
import signal
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path
from types import FrameType

INTERVAL_SECONDS = 0.01
REST = "Dagster and the rest"
# A sample belongs to the first of these that has a frame on the stack, named as path:function.
PARTS = {
    "Importing libraries": r"importlib\._bootstrap>:_find_and_load",
    "The lookahead check": r"strategy/lookahead\.py",
    "The warehouse and the ledger": r"rdco_assets/(storage|holdout/ledger)/",
    "TRAIN and features": r"train\.py:load_train|data/(feed|surface|worlds)\.py",
    "The leakage audit": r"research/leakage_audit\.py",
    "The gates": r"validation/(gates/surface|verdict/rule)\.py",
    "Null tests": r"evaluate\.py:null_result",
    "Signals": r"evaluate\.py:target_weights",
    "The engine": r"rdco_assets/engine/|sweep\.py:on_threads",
    "Each trial's statistics": r"measure/measurement\.py",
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
    """On Linux, `getrusage` would count the memory of the process that started this one."""
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return 1024 * int(found[1]) if found else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    output, seconds, last = Path(sys.argv.pop(1)), Counter[str](), time.perf_counter()

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal last
        elapsed, last = time.perf_counter() - last, time.perf_counter()
        seconds[part_of(frame)] += elapsed

    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, INTERVAL_SECONDS, INTERVAL_SECONDS)
    try:
        from rdco_assets import cli

        cli.main()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        output.write_text(json.dumps({"parts": seconds, "peak_bytes": peak_bytes()}))


if __name__ == "__main__":
    main()
