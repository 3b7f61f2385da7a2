"""Whole journeys, from an empty folder."""

import re

import polars as pl
import pytest

from rdco_assets.workflows.data import train
from rdco_assets.workflows.data.asset_checks import data_quality
from rdco_assets.workflows.views.notebook import trial_portfolio
from rdco_assets_tests import direct
from rdco_assets_tests.support import User

SECTORS = "XLB,XLE,XLF,XLI,XLK,XLP,XLU,XLV,XLY"


@pytest.mark.slow
def test_sector_funds_give_no_survivor_and_say_why(real_data, tmp_path):
    user = User(tmp_path)
    user.run("init", tmp_path, "--symbols", SECTORS)
    user.run("import", real_data / "prices" / "etfs.parquet", *(real_data / "rates").glob("DTB3*"))
    user.run("seal", "--yes")
    out = user.run("run").out
    user.run("report")
    status = user.status()
    assert (status["trials"], status["survivors"]) == (306, [])
    assert "No survivor. Why:" in out
    assert re.search(r"momentum: The best \d+ of 72 trials stopped at Gate 1\. .* Could be luck\.", out)
    assert user.sql("SELECT DISTINCT stage FROM gate_results ORDER BY 1") == [("dsr",), ("prior",)]
    assert "<h1>Nothing passed." in (tmp_path / "report.html").read_text()
    assert user.sql("SELECT count(DISTINCT symbol), max(date)::VARCHAR FROM bars") == [(10, status["train_end"])]


@pytest.mark.slow
def test_corrupt_stocks_are_quarantined_by_name_and_real_crashes_stop_nothing(real_data, tmp_path):
    user, prices = User(tmp_path), real_data / "prices"
    corrupt = sorted(set(pl.read_parquet(prices / "stocks_known_corrupt.parquet")["symbol"]))
    user.run("init", tmp_path, "--symbols", ",".join(["AAPL", *corrupt]))
    user.run("import", prices / "etfs.parquet", prices / "stocks_2000_2024.parquet", "--symbol", "SPY,AAPL")
    user.run("import", prices / "stocks_known_corrupt.parquet", real_data / "vix" / "VIX_History.csv")
    direct.seal(user, None, block_bars=300)
    direct.step(train.publish, user)

    quarantined = [warning.partition(" is quarantined: ") for warning in data_quality(user.workspace)]
    assert sorted(symbol for symbol, _, reason in quarantined if reason) == corrupt
    crashes = "symbol || date IN ('AAPL2000-09-29', 'SPY2008-10-15', 'SPY2020-03-16')"
    assert user.sql(f"SELECT count(DISTINCT symbol), count(*) FILTER ({crashes}) FROM bars") == [(2, 3)]
    assert user.sql("SELECT count(*) - count(vix), max(vix) FROM features") == [(0, 82.69)]


@pytest.mark.slow
def test_markov_and_the_leakage_audit_on_spy(real_data, tmp_path):
    user = User(tmp_path)
    user.run("init", tmp_path)
    user.run("import", real_data / "prices" / "etfs.parquet", real_data / "vix" / "VIX_History.csv")
    user.run("seal", "--yes")
    user.run("run", "--only", "markov")
    stages = user.sql("SELECT stage, count(*), bool_and(passed) FROM gate_findings GROUP BY 1")
    assert (len(stages), {count for _, count, _ in stages}) == (12, {36})
    assert user.sql("SELECT bool_and(null_is_own AND null_holds) FROM sweep_results") == [(True,)]
    user.run("report")
    assert "The regimes of markov" in (tmp_path / "report.html").read_text()
    out = user.run("audit", "SPY").out
    assert all(label in out for label in ("Leakage inflation", "Generalization gap", "Best-of-K luck", "LOCKED"))
    assert "Plotly.newPlot" in (tmp_path / "audit-SPY.html").read_text()


def test_the_demo_refuses_a_folder_that_is_not_its_own(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "folder of its own" in User(tmp_path).refused("demo", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.slow
def test_momentum_on_the_sp500_buys_only_members_and_reports_the_missing(real_data, tmp_path):
    user, intervals = User(tmp_path), real_data / "universe" / "sp500_ticker_start_end.csv"
    user.run("init", tmp_path, "--universe", "sp500")
    (tmp_path / "rdco.toml").write_text(
        '[surfaces.main]\nuniverse = "sp500"\nstrategies = ["cross_sectional_momentum"]\nhorizons = ["monthly"]\n'
    )
    prices = real_data / "prices"
    user.run("import", prices / "etfs.parquet", "--symbol", "SPY")
    user.run("import", prices / "stocks_2000_2024.parquet", intervals)
    user.run("seal", "--as-of", "2011-12-30", "--yes")
    assert "lack prices" in user.run("run").out
    user.run("report")
    assert "of its members have no prices in 2001" in (tmp_path / "report.html").read_text()
    assert {"ENRNQ", "LEHMQ"} <= {ticker for (ticker,) in user.sql("SELECT ticker FROM missing_members")}

    [(best,)] = user.sql("SELECT trial_id FROM gate_results LIMIT 1")
    orders = pl.from_pandas(trial_portfolio(user.workspace, best).orders.records_readable.astype(str))
    buys = orders.filter(Side="Buy").select(ticker="Column", day=pl.col("Timestamp").str.slice(0, 10)).unique()
    spans = buys.join(pl.read_csv(intervals, infer_schema=False), on="ticker")
    inside = spans.filter(pl.col("day") >= pl.col("start_date"), pl.col("day") < pl.col("end_date").fill_null("9"))
    assert len(inside) == len(buys) > 500
