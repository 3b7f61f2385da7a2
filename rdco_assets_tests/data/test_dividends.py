import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers import ReadOptions, printable_bars, read_table


def read(basis=None, **columns):
    days = np.datetime64("2020-01-01") + np.arange(len(next(iter(columns.values()))))
    frame = pl.DataFrame({"date": days, **columns}, strict=False)
    return read_table(frame, "A.csv", ReadOptions(basis=basis))[0]


def test_a_dividend_is_the_step_in_the_adjustment_factor():
    series = read(close=[100, 99, 101], adj_close=[49, 49.5, 50.5])
    assert series.basis == "split"
    assert series.rows["close"].to_list() == [100, 99, 101]
    assert series.rows["dividend"].to_list() == [0, pytest.approx(2), 0]


@pytest.mark.parametrize("ratio", [4, 1.25, 0.1])
def test_a_split_in_a_raw_close_is_taken_out(ratio):
    close = [100 * ratio, 99 * ratio, 101]
    rows = read(open=close, close=close, adj_close=[98, 99, 101], volume=[10, 10, 10]).rows
    assert rows["close"].to_list() == rows["open"].to_list() == pytest.approx([100, 99, 101])
    assert rows["dividend"].to_list() == pytest.approx([0, 2, 0])
    assert rows["volume"].to_list() == pytest.approx([10 * ratio, 10 * ratio, 10])


def test_impossible_prices_are_kept_and_stepped_over():
    series = read(close=[100, 0, -5, 97, 99], adj_close=[98, 0, -5, None, 99])
    assert series.rows["close"].to_list() == [100, 0, -5, 97, 99]
    assert series.rows["dividend"].to_list() == pytest.approx([0, 0, 0, 0, 2])
    assert printable_bars([series])["adj_close"].is_finite().all()
    assert read(close=[0, 1], adj_close=[1, 0]).rows["dividend"].to_list() == [0, 0]


def test_prices_that_are_already_adjusted_pay_nothing():
    for series in (
        read(close=[5, 6], adj_close=[5, 6], dividend=[0, 1]),
        read(adj_close=[5, 6]),
        read("total", close=[5, 6], dividend=[0, 1]),
    ):
        assert (series.basis, series.rows.select("close", "dividend").rows()) == ("total", [(5, 0), (6, 0)])


def test_raw_prices_beside_an_adjusted_close_alone_are_dropped():
    assert read(low=[9], high=[11], adj_close=[5]).rows["low"].to_list() == [None]
    assert read(low=[9], high=[11], adj_close=[10]).rows["low"].to_list() == [9]


def test_stated_dividends_are_kept_and_survive_a_missing_close():
    series = read("split", close=[50, 51, None, 52], dividend=[None, 1, 2, 0])
    assert (series.basis, series.rows["dividend"].to_list()) == ("split", [0, 1, 2])


def test_an_exact_close_in_cents_shows_dividends_under_a_cent():
    close = (5 + np.arange(40) / 100).round(2)
    adjusted = close * np.where(np.arange(40) < 30, 1 - 0.004 / close[29], 1) / 1.1234567
    assert read(close=close, adj_close=adjusted).rows["dividend"][30] == pytest.approx(0.004)


ROUNDINGS = [
    lambda prices: prices,
    lambda prices: prices.astype(np.float32),
    lambda prices: prices.round(2),
    lambda prices: prices.round(4),
    lambda prices: prices.round(2).astype(np.float32),
    lambda prices: np.array([float(f"{price:.6g}") for price in prices]),
]


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.sampled_from(ROUNDINGS), st.sampled_from(ROUNDINGS), st.integers(1, 299))
def test_rounding_makes_no_dividend_and_later_bars_change_none(seed, round_close, round_adjusted, cut):
    random = np.random.default_rng(seed)
    close = random.uniform(30, 300) * np.exp(random.normal(0, 0.02, 300).cumsum())
    payout = np.where(np.arange(300) % 63 == 40, 0.01, 0)
    factor = np.append((1 - payout[1:])[::-1].cumprod()[::-1], 1)
    written, adjusted = round_close(close), round_adjusted(close * factor)

    rows = read(close=written, adj_close=adjusted).rows
    assert rows["close"].to_list() == written.tolist()
    assert ((rows["dividend"] != 0).to_numpy() == (payout > 0)).all()
    assert rows["dividend"].to_numpy() == pytest.approx(payout * np.roll(close, 1), abs=0.025)
    assert read(close=written[:cut], adj_close=adjusted[:cut]).rows.equals(rows[:cut])


def test_a_small_stated_split_is_no_dividend():
    rows = read(close=[105, 101], adj_close=[100, 101], split=[1, 1.05]).rows
    assert rows.select("close", "dividend").rows() == [(pytest.approx(100), 0), (101, 0)]


def test_a_stated_split_that_is_already_in_the_close_is_not_taken_twice():
    rows = read(close=[100, 99], adj_close=[98, 99], split=[0, 4]).rows
    assert rows.select("close", "dividend").rows() == [(100, 0), (99, pytest.approx(2))]


def test_a_stated_dividend_is_used_only_if_the_adjusted_close_bears_it_out():
    # Holding through the day turns 100 into 88 and 2 in cash.
    adjusted = [88 / 0.9, 88]
    assert read(close=[100, 88], adj_close=adjusted, dividend=[0, 2]).rows["dividend"][1] == 2
    with pytest.raises(DataError, match="not the one that the adjusted close implies"):
        read(close=[100, 88], adj_close=adjusted, dividend=[0, 9])


def test_the_digits_tell_whether_yfinance_adjusted_for_dividends():
    close, high = np.float32([100.13, 99.27]).astype(float), np.float32([101.41, 99.93]).astype(float)
    adjusted = (close * [0.99, 1]).astype(np.float32).astype(float)
    assert read(close=adjusted, high=high * adjusted / close, dividend=[0, 1]).basis == "total"
    assert read(close=close, high=high).basis == "unknown"
    assert read(close=close / 3, high=high / 3).basis == "unknown"
