"""Checks against vendors' data, which cannot be committed. RDCO_REAL_DATA names the folder."""

import os
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from rdco_assets.data.join import join
from rdco_assets.data.quality import inspect
from rdco_assets.data.readers import ReadOptions, read_paths

ROOT = Path(os.environ.get("RDCO_REAL_DATA", ""))
pytestmark = pytest.mark.skipif(not os.environ.get("RDCO_REAL_DATA"), reason="RDCO_REAL_DATA is not set")


def read(name, symbol=None):
    return read_paths([ROOT / name], ReadOptions(symbol=symbol))


def test_derived_dividends_match_the_declared_ones():
    derived = pl.concat(each.rows.with_columns(symbol=pl.lit(each.symbol)) for each in read("prices/etfs.parquet"))
    both = derived.join(pl.read_parquet(ROOT / "prices/etfs.parquet"), on=["symbol", "date"], suffix="_declared")
    assert (both["close"] == both["close_declared"]).all()
    assert (both.filter(pl.col("dividend_declared") == 0)["dividend"] == 0).all()
    assert ((both["dividend"] - both["dividend_declared"]).abs() / both["close"]).max() < 2e-5


def test_quality_tells_crashes_from_corruption():
    sound = read("prices/etfs.parquet") + read("prices/stocks_2000_2024.parquet", "AAPL")
    assert [each.symbol for each in sound if inspect(each.symbol, each.rows).faults] == []
    corrupt = read("prices/stocks_known_corrupt.parquet")
    assert {each.symbol for each in corrupt if inspect(each.symbol, each.rows).faults} >= {"CBE", "TIE", "TRB"}


@pytest.mark.parametrize(
    ("stored", "incoming", "symbol"),
    [
        ("vendor_samples/yahoo_csv/SPY.csv", "prices/etfs.parquet", "SPY"),
        ("prices/stocks_2000_2024.parquet", "prices/chips_adjusted_close_only.parquet", "INTC"),
        ("rates/DTB3_1954_2024.csv", "rates/DTB3_2000_2026.csv", None),
        ("vix/VIX_History.csv", "vix/vix-daily_iso_dates.csv", None),
    ],
)
def test_downloads_from_different_days_agree(stored, incoming, symbol):
    joined = join(*read(stored, symbol), *read(incoming, symbol))
    assert joined.added > 0
    assert joined.revised == 0


def test_a_raw_close_is_adjusted_for_its_split():
    rows = read("vendor_samples/tiingo/AAPL.csv")[0].rows.with_columns(pl.col("close").pct_change())
    assert rows.filter(date=date(2020, 8, 31))["close"].item() == pytest.approx(0.034, abs=0.001)
