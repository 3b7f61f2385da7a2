"""Checks against vendors' data, which cannot be committed. RDCO_REAL_DATA names the folder."""

import os
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.join import join
from rdco_assets.data.quality import inspect
from rdco_assets.data.readers import ReadOptions, read_paths

ROOT = Path(os.environ.get("RDCO_REAL_DATA", ""))
pytestmark = pytest.mark.skipif(not os.environ.get("RDCO_REAL_DATA"), reason="RDCO_REAL_DATA is not set")


def read(name, symbol=None, **options):
    return read_paths([ROOT / name], ReadOptions(symbol=symbol, **options))


def returns(name, symbol=None):
    """Each day's price return and total return."""
    rows, before = read(name, symbol)[0].rows, pl.col("close").shift()
    price = pl.col("close") / before - 1
    return rows.select("date", price=price, total=price + pl.col("dividend") / before).drop_nulls()


def test_derived_dividends_match_the_declared_ones():
    derived = pl.concat(
        series.rows.with_columns(symbol=pl.lit(series.symbol)) for series in read("prices/etfs.parquet")
    )
    both = derived.join(pl.read_parquet(ROOT / "prices/etfs.parquet"), on=["symbol", "date"], suffix="_declared")
    assert (both["close"] == both["close_declared"]).all()
    assert (both.filter(pl.col("dividend_declared") == 0)["dividend"] == 0).all()
    assert ((both["dividend"] - both["dividend_declared"]).abs() / both["close"]).max() < 2e-5


def test_quality_tells_crashes_from_corruption():
    sound = read("prices/etfs.parquet") + read("prices/stocks_2000_2024.parquet", "AAPL")
    assert [series.symbol for series in sound if inspect(series.symbol, series.rows).faults] == []
    corrupt = read("prices/stocks_known_corrupt.parquet")
    assert {series.symbol for series in corrupt if inspect(series.symbol, series.rows).faults} >= {"CBE", "TIE", "TRB"}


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
    rows = returns("vendor_samples/tiingo/AAPL.csv")
    assert rows.filter(date=date(2020, 8, 31))["total"].item() == pytest.approx(0.034, abs=0.001)
    adjusted = pl.read_csv(ROOT / "vendor_samples/tiingo/AAPL.csv")["adjClose"].pct_change()[1:]
    assert (rows["total"] - adjusted).abs().max() < 1e-7


@pytest.mark.parametrize(
    ("sample", "reference", "treatment"),
    [
        ("yfinance_multiheader/SPY.csv", "yahoo_csv/SPY.csv", "total"),
        ("stooq_web/spy_us_d.csv", "yahoo_csv/SPY.csv", "total"),
        ("stooq_bulk/spy.us.txt", "yahoo_csv/SPY.csv", "total"),
        ("alpaca/SPY_1Day.csv", "yahoo_csv/SPY.csv", "total"),
        ("stooq_bulk/aapl.us.txt", "tiingo/AAPL.csv", "total"),
        ("nasdaq_com/HistoricalData_AAPL.csv", "tiingo/AAPL.csv", "price"),
        ("investing_com/SPY ETF Stock Price History.csv", "../prices/etfs.parquet", "price"),
    ],
)
def test_samples_that_share_a_window_give_the_same_returns(sample, reference, treatment):
    symbol = read(f"vendor_samples/{sample}")[0].symbol
    both = returns(f"vendor_samples/{sample}").join(returns(f"vendor_samples/{reference}", symbol), on="date")
    assert both.height >= 15
    # The vendors' own closes differ by up to 10 basis points on a few days. The smallest dividend is about 15.
    differences = (both["total"] - both[f"{treatment}_right"]).abs()
    assert differences.median() < 2e-4
    assert differences.max() < 12e-4


@pytest.mark.parametrize(
    ("sample", "symbol", "basis", "first", "rows"),
    [
        ("stooq_web/intc_us_d.csv", "INTC", "unknown", date(2000, 1, 7), 300),
        ("yfinance_multiheader/SPY.csv", "SPY", "total", date(2020, 1, 2), 300),
        ("yfinance_history/CALM.csv", "CALM", "split", date(2022, 1, 3), 300),
        ("investing_com/NASDAQ100.csv", "", "unknown", date(2020, 1, 2), 300),
        ("tiingo/api_response.csv", "", "total", date(2018, 1, 5), 10),
        ("tradingview/SP_SPX, 1D.csv", "SPX", "unknown", date(2020, 9, 30), 300),
        ("alpaca/bars_response_TSLA.json", "TSLA", "unknown", date(2023, 9, 25), 3),
    ],
)
def test_the_other_samples(sample, symbol, basis, first, rows):
    (series,) = read(f"vendor_samples/{sample}", preview=True)
    assert (series.symbol, series.basis, series.rows["date"][0], series.rows.height) == (symbol, basis, first, rows)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("vendor_samples/alpaca/BTC_USD_sdk_layout_intraday.csv", "intraday"),
        ("universe/sp500_current_gics.csv", "--dated"),
    ],
)
def test_samples_that_need_a_flag(name, cause):
    with pytest.raises(DataError, match=cause):
        read(name)


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("universe/sp500_ticker_start_end.csv", date(1996, 1, 2)),
        ("universe/sp500_components_history_cik.csv", date(2007, 3, 5)),
        ("vendor_samples/ishares/IVV_holdings_2024-12-06.csv", date(2024, 12, 6)),
        ("vendor_samples/wikipedia/List_of_SP500_companies.html", date(2026, 5, 10)),
    ],
)
def test_the_index_has_about_500_members_on_every_date_served(name, first):
    (listing,) = read(name)
    assert (listing.name, listing.rows["date"][0]) == ("sp500", first)
    assert listing.rows["tickers"].list.len().is_between(475, 515).all()


def test_ticker_events():
    rows = read("universe/us_ticker_events.csv")[0].rows
    assert (rows["new"].count(), rows["new"].null_count()) == (24, 109)
