"""`make bench` runs every benchmark, and `make bench ONLY="spy threads"` some. docs/benchmarks.md gives the method."""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

from benchmarks.prices import SOURCE

NAMES = (
    "answers",
    "compilation",
    "spy",
    "stocks",
    "cscv",
    "threads",
    "ledger",
    "cells",
    "symbols",
    "queries",
    "report",
    "joint_rule",
    "judge",
    "breakdown",
)


def processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.machine()


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"There is no benchmark {', '.join(sorted(unknown))}. Choose from {', '.join(NAMES)}.")
    print(f"{os.cpu_count()} cores of {processor()}, Python {platform.python_version()}, {SOURCE}.")
    failed = False
    for name in sys.argv[1:] or NAMES:
        print(f"\n{name}", flush=True)
        command = [sys.executable, "-u", "-m", f"benchmarks.{name}"]
        failed |= subprocess.run(command, check=False).returncode != 0
    sys.exit(failed)
