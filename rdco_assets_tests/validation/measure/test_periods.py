from datetime import date

import polars as pl
import pytest

from rdco_assets.data.feed import Feed
from rdco_assets.data.readers import ReadOptions, read_paths
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.periods import periods
from rdco_assets_tests.support import synthetic_surface

SURFACE = synthetic_surface(["A"], bars=1200)
FREE = EngineSettings(cost_bps=0)


def test_periods_are_the_years_or_the_cycles_and_their_returns_are_the_prices():
    benchmarks = Benchmarks.of(SURFACE, FREE)
    years = periods(benchmarks.index_hold, benchmarks, ())
    assert [(year.first.year, year.last.year) for year in years] == [(year, year) for year in range(1992, 1997)]

    cycles = periods(benchmarks.index_hold, benchmarks, [date(1980, 1, 1), date(1994, 7, 2), date(1995, 3, 1)])
    assert [cycle.first for cycle in cycles] == [SURFACE.scored_dates[0].item(), date(1994, 7, 5), date(1995, 3, 1)]
    own, index = (
        prices["1995-02-28"] / prices["1994-07-01"] - 1
        for prices in (SURFACE.market.close["A"], SURFACE.market.benchmark)
    )
    found = cycles[1]
    assert (found.strategy_return, found.surface_return, found.index_return) == pytest.approx((index, own, index))


def test_holding_spy_earns_what_its_adjusted_close_shows_each_year(real_data):
    path = real_data / "prices" / "etfs.parquet"
    [spy] = read_paths([path], ReadOptions(symbol="SPY"))
    benchmarks = Benchmarks.of(Feed.of({"SPY": spy.rows}, date(2019, 12, 31), "SPY", 0.0).surface(["SPY"], 252), FREE)
    found = {period.last.year: period.index_return for period in periods(benchmarks.index_hold, benchmarks, ())}

    closes = pl.read_parquet(path).filter(symbol="SPY").sort("date")
    ends = closes.group_by(pl.col("date").dt.year(), maintain_order=True).agg(pl.col("adj_close").last())
    vendors = dict(ends.with_columns(pl.col("adj_close").pct_change()).rows())
    # The engine reinvests a dividend in the next month, and the vendor at once.
    assert [found[year] for year in range(1995, 2020)] == pytest.approx(
        [vendors[y] for y in range(1995, 2020)], abs=2e-3
    )
    assert (found[2008], found[2013]) == pytest.approx((-0.368, 0.323), abs=2e-3)
