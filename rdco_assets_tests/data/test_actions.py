"""Stated dividends, capital gains and splits, against what the prices show."""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.quality import inspect
from rdco_assets.data.readers import ReadOptions, printable_bars, read_paths, read_table
from rdco_assets_tests.support import DATES

CASES = Path(__file__).parent / "cases"
BAR = np.arange(12)
# 50.00 on the event's bar, the seventh, and on the one before.
CALM = np.array([50.2, 50.0, 50.3, 49.9, 50.2, 50.0, 50.0, 50.2, 49.9, 50.1, 49.8, 50.0])


def case(name, basis=None):
    return read_paths([CASES / f"{name}.csv"], ReadOptions("QAAA", basis=basis))[0]


def total_returns(series):
    rows = series.rows.select("date", (pl.col("close") + pl.col("dividend")) / pl.col("close").shift() - 1)
    return {str(day): change for day, change in rows.rows()}


def read(fall=1.0, factor=None, basis=None, **stated):
    """The close is multiplied by `fall` on the seventh bar, where `factor` steps and the events are stated."""
    close = CALM * np.where(BAR >= 6, fall, 1)
    columns = {name: np.where(BAR == 6, value, 0.0) for name, value in stated.items()}
    columns |= {"adj_close": close * np.where(BAR < 6, factor, 1)} if factor else {}
    frame = pl.DataFrame({"date": DATES[:12], "close": close, **columns})
    return read_table(frame, "A.csv", ReadOptions(basis=basis))[0]


def event(series):
    """The seventh bar's total return and dividend."""
    return pytest.approx((total_returns(series)[str(DATES[6])], series.rows["dividend"][6]), abs=1e-9)


@pytest.mark.parametrize("basis", [None, "split"])
def test_a_special_dividend_is_no_false_jump(basis):
    series = case("special-dividend", basis)
    assert (total_returns(series)["2024-03-05"], inspect("QAAA", series.rows).faults) == (0, ())


def test_a_capital_gain_that_the_dividend_includes_is_paid_once():
    series = case("capital-gain-counted-twice")
    assert series.rows["dividend"].to_list() == [0, 0, 0, 5, 0, 0]
    assert printable_bars([series])["adj_close"][2:4].to_list() == pytest.approx([45, 45])


@pytest.mark.parametrize("basis", [None, "split"])
def test_a_dividend_that_the_adjusted_close_lacks_is_paid(basis):
    assert total_returns(case("stated-dividend-dropped", basis))["2023-03-09"] == 0


def test_a_change_from_cents_to_dollars_is_a_fault():
    [fault] = inspect("QAAA", case("hundredfold-drop-no-volume").rows).faults
    assert "falls more than 50-fold" in fault


def test_a_stored_dividend_that_no_price_shows_is_a_fault():
    rows = read().rows.with_columns(dividend=np.where(BAR == 6, 50.0, 0))
    assert inspect("A", rows).faults


@pytest.mark.parametrize(
    ("file", "paid"),
    [
        ({"fall": 0.3, "factor": 0.3, "dividend": 35}, 35),
        ({"fall": 0.9, "factor": 0.9, "dividend": 1, "capital_gains": 4}, 5),
        ({"fall": 0.9, "factor": 0.9, "dividend": 3, "capital_gains": 2}, 5),
        ({"fall": 0.9, "factor": 0.94, "dividend": 3, "capital_gains": 2}, 5),
        ({"fall": 0.9, "factor": 0.9, "dividend": 2.5, "capital_gains": 2.5}, 5),
        ({"fall": 0.9, "factor": 0.8, "dividend": 5, "capital_gains": 5}, 5),
        ({"fall": 0.9, "factor": 0.9, "dividend": 5, "capital_gains": 4}, 5),
        ({"fall": 0.9, "capital_gains": 5, "basis": "split"}, 5),
        ({"fall": 0.998, "factor": 1, "dividend": 0.1, "basis": "split"}, 0.1),
        ({"factor": 1, "dividend": 2}, 0),
        ({"fall": 0.25, "split": 4}, 0),
        ({"fall": 10, "factor": 1, "split": 0.1}, 0),
        ({"fall": 0.48, "split": 2, "dividend": 1, "basis": "split"}, 1),
        ({"fall": 0.96, "factor": 0.96, "split": 1.05, "dividend": 2}, 2),
        ({"split": 4}, 0),
    ],
    ids=str,
)
def test_events_that_the_prices_bear_out_are_believed(file, paid):
    assert event(read(**file)) == (0, paid)


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ({"factor": 0.6, "dividend": 20}, "dividend .* does not show in the prices"),
        ({"dividend": 20, "basis": "split"}, "dividend .* does not show in the prices"),
        ({"fall": 0.5, "dividend": 50, "basis": "split"}, "dividend .* more than the share was worth"),
        ({"fall": 0.99, "factor": 0.99, "dividend": -0.5}, "dividend .* is negative"),
        ({"fall": 0.96, "factor": 0.96, "dividend": 1}, "dividend .* not the one that the adjusted close implies"),
        ({"fall": 0.998, "factor": 1, "dividend": 0.1}, "dividend .* Pass --basis"),
        ({"fall": 0.9, "dividend": 5, "basis": "total"}, "dividend .* is not in the prices"),
        ({"fall": 0.97, "factor": 0.96, "dividend": 1.2, "capital_gains": 0.8}, "capital gain .* may or may not"),
        ({"fall": 1.1, "dividend": 5, "capital_gains": 4.5, "basis": "total"}, "capital gain .* counted twice"),
        ({"fall": 4, "split": 4}, "split .* goes the other way"),
        ({"split": 1.005}, "split .* may or may not"),
        ({"split": -2}, "split .* is negative"),
    ],
    ids=str,
)
def test_a_conflict_is_refused_with_its_symbol_and_date(file, words):
    with pytest.raises(DataError, match=words) as error:
        read(**file)
    assert str(error.value).startswith("A.csv, row 7: the ")
    assert f"of A on {DATES[6]} " in str(error.value)


def test_a_dividend_that_is_listed_on_its_pay_date_is_paid_once_on_its_ex_date():
    close = CALM * np.where(BAR >= 6, 0.99, 1)
    columns = {"close": close, "adj_close": close * np.where(BAR < 6, 0.99, 1), "dividend": 0.5 * (BAR == 10)}
    [series] = read_table(pl.DataFrame({"date": DATES[:12], **columns}), "A.csv", ReadOptions())
    assert series.rows["dividend"].to_list() == pytest.approx(0.5 * (BAR == 6))


def test_a_dividend_in_the_shares_of_its_day_is_put_in_todays():
    close = CALM * np.where(BAR >= 6, 0.99, 1)
    stated = {"dividend": 2.0 * (BAR == 6), "split": 4.0 * (BAR == 9)}
    frame = pl.DataFrame(
        {"date": DATES[:12], "close": close, "adj_close": close * np.where(BAR < 6, 0.99, 1), **stated}
    )
    assert event(read_table(frame, "A.csv", ReadOptions())[0]) == (0, 0.5)


def test_one_split_that_the_vendor_missed_is_not_outvoted_by_those_that_it_adjusted_for():
    close, splits = CALM * np.where(BAR < 6, 1.04, 1), 1.04 * (BAR == 6) + 10.0 * (BAR == 2)
    with pytest.raises(DataError, match=f"split of A on {DATES[6]} may or may not"):
        read_table(pl.DataFrame({"date": DATES[:12], "close": close, "split": splits}), "A.csv", ReadOptions())


def test_splits_are_noted_and_spin_offs_are_not():
    assert case("adopt-lot-before-split").splits == {date(2024, 2, 27): 4}
    assert read(split=1.5).splits == read(fall=2 / 3, factor=2 / 3).splits == {DATES[6]: 1.5}
    assert read(split=1.319).splits == read(fall=0.732, factor=0.732).splits == {}
