from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from rdco_assets.sizing.clusters import find_clusters
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.view import Gauges
from rdco_assets_tests.engine.markets import first_bars, random_tape, tape_of

SETTINGS = SizingSettings()


def test_the_true_range_spans_a_gap_and_is_estimated_from_closes():
    nan = np.nan
    tape = tape_of([10, 13, nan, 12], open=[10, 12, nan, nan], high=[10, 14, nan, nan], low=[10, 12, nan, nan])
    gauges = Gauges(tape, SizingSettings(atr_bars=3))
    assert gauges.view(-1).quote("S0").atr == (4 + 2 * 1) / 2
    gap = gauges.view(2)
    assert (gap.quote("S0").price, gap.obstacle("S0"), gap.obstacle("Z")) == (13, *["it has no bar today"] * 2)


def test_a_dividend_is_no_volatility():
    tape = tape_of([100] * 30 + [90], dividend=[0] * 30 + [10])
    assert Gauges(tape, SETTINGS).view(-1).quote("S0").volatility == 0


def test_a_view_knows_nothing_of_later_bars():
    tape = random_tape(0)
    whole, cut = Gauges(tape, SETTINGS).view(119), Gauges(first_bars(tape, 120), SETTINGS).view(-1)
    np.testing.assert_array_equal([whole.quote(s) for s in tape.symbols], [cut.quote(s) for s in tape.symbols])
    np.testing.assert_array_equal(whole.returns(tape.symbols, 252), cut.returns(tape.symbols, 252))


def test_clusters_are_scipys_on_pandas_correlations():
    random = np.random.default_rng(0)
    returns = 0.01 * (np.repeat(random.normal(size=(253, 4)), 3, axis=1) + 0.6 * random.normal(size=(253, 12)))
    close = np.where(random.random(returns.shape) < 0.02, np.nan, np.exp(returns.cumsum(axis=0)))
    tape = tape_of(close)
    correlations = pd.DataFrame(close).pct_change().corr().to_numpy()
    labels = fcluster(linkage(1 - correlations[np.triu_indices(12, 1)], "average"), 0.5, "distance")
    expected = {frozenset(np.array(tape.symbols)[labels == label]) for label in labels}
    assert len(expected) == 4
    assert set(map(frozenset, find_clusters(tape.symbols, Gauges(tape, SETTINGS).view(-1), SETTINGS))) == expected


@pytest.mark.parametrize("others", [[], ["INTC", "QQQ", "XLK", "XLE", "TLT", "SPY"]])
def test_mu_and_smh_are_one_bet_in_every_quarter(real_data, others):
    symbols = ["MU", "SMH", *others]
    files = [pl.scan_parquet(real_data / "prices" / name) for name in ("etfs.parquet", "stocks_2000_2024.parquet")]
    rows = pl.concat(
        file.select("symbol", "date", "adj_close").filter(pl.col("symbol").is_in(symbols)) for file in files
    )
    close = rows.collect().pivot("symbol", index="date").drop_nulls().sort("date").select(symbols)
    gauges = Gauges(replace(tape_of(close.to_numpy()), symbols=tuple(symbols)), SETTINGS, benchmark="SPY")
    assert len(close) > 4800
    for bar in range(252, len(close), 63):
        (chips,) = [cluster for cluster in find_clusters(symbols, gauges.view(bar), SETTINGS) if "MU" in cluster]
        assert "SMH" in chips
        assert not {"TLT", "SPY"} & set(chips)
