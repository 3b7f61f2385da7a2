"""`rdco judge` on 10,000 variants by 5,000 days from Parquet, with its page, as a whole process."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.commands import rdco
from benchmarks.measuring import show

VARIANTS, DAYS = 10_000, 5_000
MOST_SECONDS, MOST_BYTES = 30, 3e9


def write_sweep(path: Path) -> None:
    random = np.random.default_rng(0)
    market = random.normal(0.0003, 0.01, DAYS)
    columns = {f"v{number}": 0.6 * market + random.normal(0, 0.005, DAYS) for number in range(VARIANTS)}
    pl.DataFrame({"date": np.busday_offset("2000-01-03", np.arange(DAYS)), "market": market, **columns}).write_parquet(
        path
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        root, file = Path(folder) / "workspace", Path(folder) / "sweep.parquet"
        write_sweep(file)
        rdco(root, "init", root)
        taken = rdco(root, "judge", file, "--benchmark", "market", "--output", file.with_suffix(".html"))
    show(f"{VARIANTS:,} variants by {DAYS:,} days, over 30 s", taken.seconds / MOST_SECONDS, f"{taken}.", most=1)
    show("Its memory, over 3 GB", taken.peak_bytes / MOST_BYTES, "", most=1)
