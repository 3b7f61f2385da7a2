"""What the engine's first use costs a process: with an empty cache, and with the machine code on disk."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from benchmarks.measuring import timed

LOAD = [sys.executable, "-c", "from rdco_assets.engine import kernel, settlement, wash_sales"]

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        first, later = (timed(lambda: subprocess.run(LOAD, env=environment, check=True))[0] for _ in range(2))
    print(f"  The first process compiles the engine in {first:.1f} s. Later ones start and load it in {later:.1f} s.")
