"""The whole of `rdco holdout submit`, on a block of 1,260 bars. An edge is planted, since only a survivor may ask."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.commands import rdco, run
from benchmarks.measuring import show
from rdco_assets.data.calendar import sessions
from rdco_assets.data.synthetic import reference_rows
from rdco_assets.workflows.views.status import read_status
from rdco_assets.workspace import Workspace


def planted(symbols: Sequence[str], first_year: int) -> pl.DataFrame:
    """Each symbol trends with an IR of 1.5, and the index does not."""
    random, dates = np.random.default_rng(0), sessions(date(first_year, 1, 1), date(2025, 12, 31))
    edges = {"SPY": 0.0, **dict.fromkeys(symbols, 1.5)}
    return pl.concat(reference_rows(dates, ir, random).with_columns(symbol=pl.lit(s)) for s, ir in edges.items())


def query(work: str, symbols: list[str], first_year: int, horizon: str, most_seconds: float) -> None:
    with TemporaryDirectory() as folder:
        root, file = Path(folder) / "workspace", Path(folder) / "bars.parquet"
        planted(symbols, first_year).drop("dividend").with_columns(adj_close="close").write_parquet(file)
        rdco(root, "init", root)
        surface = f"symbols = {symbols}\nstrategies = ['momentum']\nhorizons = ['{horizon}']"
        (root / "rdco.toml").write_text(f"[sizing]\nmethod = 'follow'\n[surfaces.main]\n{surface}\n")
        rdco(root, "import", file)
        rdco(root, "seal", "--yes")
        run(root)
        profile = rdco(root, "holdout", "submit", read_status(Workspace.open(root)).survivors[0].trial_id, "--yes")
        (answered,) = read_status(Workspace.open(root)).queries
        show(
            f"{work}, over {most_seconds:g} s",
            profile.seconds / most_seconds,
            f"{profile}: {answered.verdict}.",
            most=1,
        )
        profile.show_parts()


if __name__ == "__main__":
    query("A daily rule on 33 years of one fund", ["FUND"], 1993, "daily", 30)
    query("A monthly rule on 24 years of 500 stocks", [f"S{number:03}" for number in range(500)], 2002, "monthly", 120)
