"""The demo's workspace: real prices that ship with skfolio, and one synthetic surface with a planted edge."""

from datetime import date
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from rdco_assets.core.errors import ConfigError
from rdco_assets.data.readers import ReadOptions, read_table
from rdco_assets.data.series import Series
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.data.synthetic import reference_rows
from rdco_assets.storage.files import write_whole
from rdco_assets.storage.returns import stored_returns
from rdco_assets.storage.tables import BARS, BENCHMARK_RETURNS, GATE_RESULTS
from rdco_assets.workflows.admin.init import config_text, create
from rdco_assets.workflows.data.importing import import_series
from rdco_assets.workspace import CONFIG_NAME, Workspace

BENCHMARK = "SP500"
STOCKS_SURFACE = "demo_stocks"
PLANTED_SURFACE = "planted_synthetic"
PLANTED_SYMBOL = "SYNTHETIC"
PLANTED_IR = 1.5
# The last bars stay outside the holdout, as the weeks after the seal.
BARS_AFTER_SEAL = 60

_HEADER = "# Made by `rdco demo`.\n"


def demo_series() -> list[Series]:
    """Closes of 20 stocks and of the S&P 500 price index, 1990 to 2022, and the planted series on the same dates."""
    closes = _bundled("sp500_dataset").join(_bundled("sp500_index"))
    wide = pl.from_pandas(closes.rename_axis("date").reset_index()).with_columns(pl.col("date").cast(pl.Date))
    real = read_table(
        wide.unpivot(index="date", variable_name="symbol", value_name="close"), "skfolio", ReadOptions(basis="total")
    )
    planted = reference_rows(wide["date"].to_list(), PLANTED_IR, np.random.default_rng(0))
    return [*real, Series(PLANTED_SYMBOL, "bars", "total", "synthetic", planted)]


def write_sweep(workspace: Workspace) -> Path | None:
    """A file to try `rdco judge` on: one strategy's returns on the stocks, beside the stocks' mean return."""
    swept = f"""
        SELECT trial_id, params || ', ' || horizon FROM {GATE_RESULTS}
        WHERE surface = ? AND strategy = 'mean_reversion' AND ir NOT NULL ORDER BY 2
    """
    stocks = f"""
        SELECT date, avg(gain) AS stocks FROM (
            SELECT date, close / lag(close) OVER (PARTITION BY symbol ORDER BY date) - 1 AS gain FROM {BARS}
            WHERE symbol NOT IN (?, ?)
        ) WHERE date IN (SELECT date FROM {BENCHMARK_RETURNS} WHERE surface = ?) GROUP BY 1 ORDER BY 1
    """
    with workspace.warehouse.read() as tables:
        if not (names := dict[str, str](tables.tuples(swept, STOCKS_SURFACE))):
            return None
        returns = stored_returns(tables, list(names))
        table = tables.frame(stocks, BENCHMARK, PLANTED_SYMBOL, STOCKS_SURFACE)
    table = table.with_columns(pl.Series(name, returns[key]) for key, name in names.items())
    write_whole(path := workspace.root / "sweep.csv", table.write_csv(float_precision=6).encode())
    return path


def _bundled(name: str) -> pd.DataFrame:
    """One of skfolio's data sets, read as it reads them. Importing it would take seconds."""
    path = distribution("skfolio").locate_file(f"skfolio/datasets/data/{name}.csv.gz")
    return pd.read_csv(str(path), index_col=0, parse_dates=True, date_format="%Y-%m-%d")


def prepare(folder: Path) -> tuple[Workspace, date]:
    """Make the demo's workspace, or open the one that an earlier demo made. Also return the date to seal as of."""
    config = folder / CONFIG_NAME
    ours = config.is_file() and config.read_bytes().startswith(_HEADER.encode().strip())
    if not ours and folder.is_dir() and any(folder.iterdir()):
        raise ConfigError(f"{folder.resolve()} is not empty, and the demo needs a folder of its own. Name a new one.")
    series = demo_series()
    stocks = SurfaceSettings(
        symbols=tuple(download.symbol for download in series if download.symbol not in (BENCHMARK, PLANTED_SYMBOL)),
        note="Real closes of 20 stocks that were all still listed in 2022: survivors only. The index has no dividends.",
    )
    planted = SurfaceSettings(
        symbols=(PLANTED_SYMBOL,),
        synthetic=True,
        note=f"Invented prices with a planted trend edge of true IR {PLANTED_IR}. Nothing found here can be traded.",
    )
    text = _HEADER + config_text(BENCHMARK, {STOCKS_SURFACE: stocks, PLANTED_SURFACE: planted})
    workspace = Workspace.open(folder) if ours else create(folder, text)
    import_series(workspace, series)
    return workspace, series[-1].rows["date"][-1 - BARS_AFTER_SEAL]
