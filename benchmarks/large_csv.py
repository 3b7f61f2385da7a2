"""Time and memory of `rdco import` on a whole index in one CSV: `python -m benchmarks.large_csv [COPIES]`.

It needs RDCO_REAL_DATA. With COPIES, the stocks are written that many times, under other names.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl


def rdco(folder: Path, *arguments: str) -> str:
    command = [sys.executable, "-m", "rdco_assets", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


if __name__ == "__main__":
    stocks = pl.scan_parquet(Path(os.environ["RDCO_REAL_DATA"]) / "prices/stocks_2000_2024.parquet")
    suffixes = ["", *(str(copy) for copy in range(1, int(sys.argv[1]) if sys.argv[1:] else 1))]
    index = pl.concat(stocks.with_columns(pl.col("symbol") + suffix) for suffix in suffixes)
    with tempfile.TemporaryDirectory() as name:
        file, workspace = Path(name) / "index.csv", Path(name) / "workspace"
        index.sink_csv(file)
        rdco(Path(name), "init", str(workspace))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        summary = rdco(workspace, "import", str(file)).splitlines()[0]
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        peak = after.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"{file.stat().st_size / 1e6:,.0f} MB, {seconds:.0f} s of CPU, {peak / 1e9:.2f} GB of memory. {summary}")
    if f"{index.select(pl.len()).collect().item():,} new rows" not in summary:
        sys.exit("The rows imported are not those written.")
