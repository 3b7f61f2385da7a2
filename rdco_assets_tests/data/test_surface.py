from datetime import date

import numpy as np
import polars as pl
import pytest

from rdco_assets.data.feed import Feed
from rdco_assets.data.series import BILL_RATE, SERIES_SCHEMA, VIX
from rdco_assets_tests.support import DATES


def rows(closes, dates=DATES, **columns):
    frame = pl.DataFrame({"date": dates[: len(closes)], "close": closes, "dividend": 0.0} | columns, strict=False)
    absent = {name: None for name in SERIES_SCHEMA if name not in frame.columns}
    return frame.with_columns(**absent).select(SERIES_SCHEMA.names()).cast(SERIES_SCHEMA).drop_nulls("close")


def feed(bars=10, **series):
    return Feed.of({"IDX": rows([100.0] * bars)} | series, DATES[bars - 1], "IDX", cash_rate_percent=2.52)


def test_a_dividend_is_no_loss():
    surface = feed(3, A=rows([100, 99, 99], dividend=[0, 1, 0])).surface(["A"], 1)
    assert surface.market.close["A"].tolist() == pytest.approx([1, 1, 1])
    assert surface.tape.close[:, 0].tolist() == [100, 99, 99]


def test_a_later_split_leaves_no_trace_in_what_strategies_see():
    before = feed(3, A=rows([400, 404, 396], volume=[10, 20, 30])).surface(["A"], 1).market
    after = feed(3, A=rows([100, 101, 99], volume=[40, 80, 120])).surface(["A"], 1).market
    np.testing.assert_allclose(after.close, before.close)
    np.testing.assert_allclose(after.volume, before.volume)
    assert (after.close * after.volume)["A"].tolist() == pytest.approx([4000, 8080, 11880])


def test_membership_starts_with_the_first_bar_and_outlasts_a_short_gap():
    surface = feed(A=rows([1.0] * 10), B=rows([None, 5, None, 6] + [None] * 6)).surface(["A", "B"], 1)
    assert surface.market.members["B"].astype(int).tolist() == [0] + [1] * 8 + [0]
    assert surface.equal_weight_returns()[1:4].tolist() == pytest.approx([0, 0, 0.1])


def test_a_dividend_on_a_day_that_the_benchmark_lacks_is_paid_on_the_next_bar():
    series = {"IDX": rows([1, 1, None, 1]), "A": rows([10, 10, 9, 9], dividend=[0, 0, 1, 0])}
    assert Feed.of(series, DATES[3], "IDX", 0).surface(["A"], 1).tape.dividend[:, 0].tolist() == [0, 0, 1]


def test_cash_earns_the_last_rate_dated_before_the_bar_and_else_the_constant():
    features = feed(5, **{BILL_RATE: rows([None, 5.04, None, 7.56])}).features
    assert features["cash_rate"].to_list() == pytest.approx([1e-4, 1e-4, 2e-4, 2e-4, 3e-4])


def test_vix_is_carried_over_a_missing_day_but_not_for_long():
    vix = feed(**{VIX: rows([20.0])}).features
    assert vix.drop_nulls("vix")["date"].max() == date(1992, 1, 9)


def test_the_version_ignores_later_bars_and_features_that_are_not_asked_for():
    plain = feed(A=rows([1.0] * 10)).surface(["A"], 1)
    more = feed(A=rows([1.0] * 10 + [2.0]), **{VIX: rows([20.0] * 10)}).surface(["A"], 1)
    assert plain.data_version([]) == more.data_version([]) != more.data_version(["vix"])
    assert feed(A=rows([1.0] * 9 + [2.0])).surface(["A"], 1).version != plain.version


def test_a_surface_whose_members_have_all_ended_is_cash_and_has_no_more_history():
    ended = feed(A=rows([1.0, 1.0]))
    assert ended.surface(["A"], 1).equal_weight_returns()[-3:].tolist() == pytest.approx([1e-4] * 3)
    assert ended.history_bars(["A"]) == 2
