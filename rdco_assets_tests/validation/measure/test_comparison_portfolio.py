import numpy as np
import pandas as pd
import pytest

from rdco_assets.data.feed import Feed
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.comparison_portfolio import comparison_portfolio
from rdco_assets_tests.support import DATES, planted_rows
from rdco_assets_tests.workflows.trading.days import land

# With this offset every order fills at the open.
ENGINE = EngineSettings(cost_bps=0, limit_offset_bps=1000)
ROWS = {"IDX": planted_rows(0.0, 1), "A": planted_rows(0.5, 2), "B": planted_rows(0.5, 3)}


def compared(weights, quarantined=(), **rows):
    feed = Feed.of(ROWS | rows, DATES[699], "IDX", 0.0)
    benchmarks = Benchmarks.of(feed.surface(["A"], 300), ENGINE)
    return comparison_portfolio(weights, feed, quarantined, benchmarks, ENGINE)


def test_it_holds_its_weights_from_each_months_last_close():
    # Each bar opens at the close before it, so a trade at the open is one at that close.
    rows = {s: ROWS[s].with_columns(open=ROWS[s]["close"].shift(1), dividend=0.0) for s in "AB"}
    close = pd.DataFrame({s: rows[s]["close"].to_numpy() for s in "AB"}, pd.DatetimeIndex(DATES))[299:700]
    shares, values = pd.Series({"A": 0.6, "B": 0.4}) / close.iloc[0], []
    for place, (day, prices) in enumerate(close.iterrows(), 299):
        values.append(shares @ prices)
        if DATES[place + 1].month != day.month:
            shares = pd.Series({"A": 0.6, "B": 0.4}) * values[-1] / prices
    found = compared({"A": 0.6, "B": 0.4}, **rows)
    assert found.label == "60% A, 40% B"
    assert np.cumprod(1 + found.track.returns) == pytest.approx(values[1:], rel=1e-9)
    assert "no bars" not in found.summary


def test_it_says_when_a_symbol_is_missing_or_quarantined():
    assert "B has no bars on 25.0% of the dates" in compared({"A": 0.6, "B": 0.4}, B=ROWS["B"][399:]).summary
    assert "B has no bars on 100.0% of the dates" in compared({"A": 0.6, "B": 0.4}, B=ROWS["B"][800:]).summary
    faulty = compared({"A": 0.6, "B": 0.4}, ["B"])
    assert (faulty.track, "B are quarantined" in faulty.summary) == (None, True)
    assert compared({}) is None


def test_it_is_shown_and_costs_no_trial(swept):
    swept.configure(more="comparison = { syn = 60, BOND = 40 }")
    assert "may sum to at most 1" in swept.refused("report")
    swept.configure(more="comparison = { syn = 0.6, BOND = 0.4 }")
    assert "BOND, for which no bars are imported" in swept.refused("report")
    land(swept, "BOND", ROWS["B"])
    assert "No new trials" in swept.run("run", "--dry-run").out
    swept.run("report")
    assert "The comparison portfolio is 60% SYN, 40% BOND" in (swept.root / "report.html").read_text()
    explained = swept.run("explain", swept.status()["survivors"][0]).out
    assert "Comparison portfolio, 60% SYN, 40% BOND: After costs it grew" in explained
