"""Whole commands, each in a process of its own, as a user runs them."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks import prices
from benchmarks.measuring import timed
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Profile:
    seconds: float
    parts: Mapping[str, float]
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s and {self.peak_bytes / 1e9:.2f} GB"

    def show_parts(self) -> None:
        for part, seconds in sorted(self.parts.items(), key=lambda item: -item[1]):
            print(f"    {part:30}{seconds:7.1f} s{seconds / self.seconds:6.0%}")


def python(root: Path, *arguments: object) -> tuple[float, str]:
    """The seconds that a Python process takes in this workspace, and what it prints. It must succeed."""
    command, environment = [sys.executable, *map(str, arguments)], os.environ | {"RDCO_WORKSPACE": str(root)}
    seconds, done = timed(lambda: subprocess.run(command, env=environment, capture_output=True, text=True, check=False))
    if done.returncode:
        raise SystemExit(done.stderr)
    return seconds, done.stdout


def wait_for(root: Path, *arguments: object) -> float:
    """The seconds that a command takes with no profiler attached."""
    return python(root, "-m", "rdco_assets", *arguments)[0]


def rdco(root: Path, *arguments: object) -> Profile:
    output = root.parent / "profile.json"
    seconds, _ = python(root, "-m", "benchmarks.sampler", output, *arguments)
    return Profile(seconds, **json.loads(output.read_text()))


@contextmanager
def sealed_workspace(stocks: pl.DataFrame | None = None, as_of: date | None = None) -> Iterator[Path]:
    """The built-in strategies on SPY, or on the stocks. The block is short, to leave nearly all the bars in TRAIN."""
    import rdco_assets.engine.settlement  # noqa: F401  Compiling is timed apart.
    from rdco_assets.engine import kernel  # noqa: F401

    with TemporaryDirectory() as folder:
        root, file = Path(folder) / "workspace", Path(folder) / "bars.parquet"
        if stocks is None:
            prices.spy().write_parquet(file)
            rdco(root, "init", root)
        else:
            index = prices.spy().filter(pl.col("date") <= prices.LAST_STOCK_DATE)
            pl.concat([index, stocks], how="diagonal_relaxed").write_parquet(file)
            rdco(root, "init", root, "--symbols", ",".join(stocks["symbol"].unique()))
        rdco(root, "import", file)
        rdco(root, "seal", "--block-bars", 300, "--yes", *(["--as-of", as_of] if as_of else []))
        yield root


def list_momentum(root: Path, lookbacks: Iterable[int], margins: list[float], horizons: list[str]) -> None:
    """Leave `momentum` as the only strategy, with this grid."""
    config, strategy = root / "rdco.toml", root / "strategies" / "momentum.py"
    listing = f'strategies = ["momentum"]\nhorizons = {json.dumps(horizons)}'
    settings = config.read_text().replace("# max_new_trials = 2000", "max_new_trials = 10000")
    config.write_text(re.sub(r"(?m)^strategies = .*", listing, settings))
    grid = {"lookback": list(lookbacks), "margin": margins}
    strategy.write_text(re.sub(r"param_space = .*", f"param_space = {grid}", strategy.read_text()))


def list_10_000_trials(root: Path) -> None:
    list_momentum(root, range(2, 252), [step / 400 for step in range(20)], ["daily", "weekly"])


def run(root: Path) -> tuple[Profile, int]:
    """`rdco run`, and the number of trials."""
    return rdco(root, "run", "--yes"), count_trials(root)


def count_trials(root: Path) -> int:
    """All of them must have run."""
    with Workspace.open(root).warehouse.read() as tables:
        statuses = dict(tables.tuples("SELECT status, count(*) FROM sweep_results GROUP BY 1"))
    if set(statuses) != {"ok"}:
        raise SystemExit(f"Not every trial ran: {statuses}.")
    return int(statuses["ok"])
