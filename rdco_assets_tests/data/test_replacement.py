"""Telling another series from a revision of the same one."""

from datetime import date
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from rdco_assets.data.join import is_replaced
from rdco_assets.data.readers import ReadOptions, read_paths
from rdco_assets.data.synthetic import bar_rows
from rdco_assets_tests.support import DATES

DAYS, PRICES = DATES[:1000], pl.col("open", "high", "low", "close")


def walk(seed, volatility=0.01):
    random = np.random.default_rng(seed)
    return bar_rows(DAYS, 100 * np.exp(random.normal(0, volatility, len(DAYS)).cumsum()), random)


def levels(values):
    return pl.DataFrame({"date": DAYS, "close": values})


ROWS, PLACE = walk(0), pl.int_range(pl.len())
PAYING = ROWS.with_columns(dividend=pl.col("close") * 0.012 * (PLACE % 63 == 62))
REINVESTED = (1 + PAYING["dividend"] / PAYING["close"]).cum_prod()


@pytest.mark.parametrize(
    ("old", "new", "replaced"),
    [
        pytest.param(ROWS, ROWS.with_columns(PRICES / 4), False, id="a split"),
        pytest.param(PAYING, ROWS.with_columns(PRICES * REINVESTED), False, id="dividends put in the prices"),
        pytest.param(ROWS, PAYING, False, id="dividends reported late"),
        pytest.param(ROWS, ROWS.with_columns(PRICES.round(2)), False, id="rounding"),
        pytest.param(ROWS, ROWS.with_columns(PRICES * (1 + 0.0005 * (PLACE % 2))), False, id="another vendor's close"),
        pytest.param(ROWS, ROWS.with_columns(PRICES * (1 + 0.05 * (PLACE % 100 == 0))), False, id="ten bad ticks"),
        pytest.param(ROWS, walk(1), True, id="another fund"),
        pytest.param(walk(0, 0.001), walk(1, 0.001), True, id="another calm fund"),
        pytest.param(ROWS, ROWS[:800].vstack(walk(1)[800:]), True, id="another fund for a fifth of the dates"),
        pytest.param(ROWS, ROWS.with_columns(PRICES.shift(1))[1:], True, id="every date off by one"),
    ],
)
def test_bars(old, new, replaced):
    assert is_replaced("bars", old, new) is replaced


@pytest.mark.parametrize(
    ("kind", "old", "new", "replaced"),
    [
        ("vix", 20.0, 20.3, False),
        ("vix", 20.0, 25.0, True),
        ("rates", 0.03, 0.05, False),
        ("rates", 0.05, 5.0, True),
        ("series", 0.03, 0.05, True),
    ],
)
def test_levels(kind, old, new, replaced):
    assert is_replaced(kind, levels(np.full(len(DAYS), old)), levels(np.full(len(DAYS), new))) is replaced


def test_real_funds_differ_unless_they_track_one_market_and_real_vendors_do_not(real_data):
    within = pl.col("date").is_between(date(2016, 1, 1), date(2019, 12, 31))
    yahoo, stooq = (
        {
            series.symbol: series.rows.filter(within)
            for series in read_paths([real_data / "prices" / name], ReadOptions())
        }
        for name in ("etfs.parquet", "etfs_stooq.parquet")
    )
    assert {is_replaced("bars", yahoo[symbol], stooq[symbol]) for symbol in yahoo.keys() & stooq.keys()} == {False}
    funds = sorted(symbol for symbol, rows in yahoo.items() if len(rows) > 900)
    alike = [f"{a} {b}" for a, b in combinations(funds, 2) if not is_replaced("bars", yahoo[a], yahoo[b])]
    assert (len(funds), alike) == (59, ["EFA VEA", "IJR IWM", "IYR VNQ", "SMH SOXX", "SPY VTI"])
