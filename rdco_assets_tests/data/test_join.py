from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rdco_assets.core.errors import DataError
from rdco_assets.data.join import extend, join
from rdco_assets.data.series import SERIES_SCHEMA, Series

PRICES = pl.col("open", "high", "low", "close", "dividend")


def rows(close, dividend=0.0, days=None):
    dates = [date(2024, 1, 1) + timedelta(int(day)) for day in (range(len(close)) if days is None else days)]
    frame = pl.DataFrame({"date": dates, "close": np.array(close, float), "dividend": dividend, "volume": 600.0})
    frame = frame.with_columns(open="close", high=pl.col("close") * 2, low=pl.col("close") / 2)
    return frame.select(SERIES_SCHEMA.names()).cast(SERIES_SCHEMA)


def series(frame, kind="bars"):
    return Series("A", kind, "split" if kind == "bars" else "level", "a.csv", frame)


def growth(frame):
    close = frame["close"].to_numpy()
    return (close + frame["dividend"].to_numpy())[1:] / close[:-1]


def test_later_bars_are_put_on_the_stored_scale():
    joined = join(series(rows([100, 110])), series(rows([55, 60], [0.0, 1.0], days=[1, 2])))
    assert (joined.added, joined.revised) == (1, 0)
    assert joined.rows.row(2)[1:] == (120, 240, 60, 120, 2, 300)


def test_a_download_on_the_same_scale_is_added_bit_for_bit():
    whole = rows([10.1, 10.7, 10.3, 10.9, 11.3, 11.1], np.array([0, 1, 0, 2, 0, 3]) / 7)
    assert extend(whole[2:4], whole).equals(whole)


def test_a_dividend_on_the_first_stored_date_is_not_lost():
    joined = extend(rows([98, 99], days=[1, 2]), rows([100, 98, 99], [0.0, 2.0, 0.0]))
    assert growth(joined) == pytest.approx([1, 99 / 98])


def test_filling_a_skipped_ex_date_does_not_pay_twice():
    joined = extend(rows([100, 98], [0.0, 2.0], days=[0, 2]), rows([100, 98, 98], [0.0, 2.0, 0.0]))
    assert growth(joined) == pytest.approx([1, 1])
    assert joined["dividend"].sum() == 2


def test_filling_an_ex_date_restores_a_dividend_that_was_missing():
    whole = rows([100, 98, 98], [0.0, 2.0, 0.0])
    assert extend(whole[[0, 2]], whole).equals(whole)


def test_a_download_that_skips_the_last_stored_ex_date_does_not_pay_twice():
    joined = extend(rows([100, 98], [0.0, 2.0]), rows([100, 98], [0.0, 2.0], days=[0, 2]))
    assert joined["close"].to_list() == pytest.approx([100, 98, 98])
    assert joined["dividend"].to_list() == [0, 2, 0]


def test_a_revision_is_counted_and_applied_only_on_request():
    stored, incoming = series(rows([100, 101, 102, 103, 206])), series(rows([50, 50.5, 55, 51.5]))
    kept, revised = join(stored, incoming), join(stored, incoming, revise=True)
    assert (kept.revised, revised.revised, revised.added) == (2, 2, 0)
    assert kept.rows.equals(stored.rows)
    assert revised.rows["close"].to_list() == [100, 101, 110, 103, 206]


@pytest.mark.parametrize("broken", [[100, 0, 104], [-1, 102, 104], [100, 102, 0]])
def test_a_revision_repairs_an_impossible_close(broken):
    stored = series(rows(broken))
    assert join(stored, stored).revised == 0
    joined = join(stored, series(rows([50, 51, 52])), revise=True)
    assert (joined.revised, joined.rows["close"].to_list()) == (1, [100, 102, 104])


def test_rounding_is_no_revision():
    close = 20 * np.exp(np.random.default_rng(0).normal(0, 0.02, 500).cumsum())
    assert join(series(rows(close.round(2))), series(rows((close / 3).round(2)))).revised == 0
    assert join(series(rows(close)), series(rows(close.astype(np.float32)))).revised == 0


def test_an_adjusted_close_is_no_revision_of_cash_dividends():
    cash, adjusted = rows([1000, 1050], [0.0, 30.0]), rows([970, 1050])
    assert join(series(cash), series(adjusted)).revised == 0
    assert join(series(cash), series(rows([1000, 1050]))).revised == 1


def test_bars_with_no_common_date_need_to_be_vouched_for():
    early, late = series(rows([1, 2])), series(rows([3, 4], days=[2, 3]))
    with pytest.raises(DataError, match="--same-download"):
        join(late, early)
    assert join(late, early, same_download=True).rows.equals(rows([1, 2, 3, 4]))
    assert extend(early.rows.clear(), late.rows).equals(late.rows)


@pytest.mark.parametrize("common", [1, 2, 5])
def test_a_short_update_of_another_instrument_is_not_joined_and_one_of_the_same_is(common):
    stored = series(rows([50, 50.2, 50.1, 49.9, 50.1]))
    other = rows([13, 12.4, 12.9, 12.1, 12.5, 12.6]).with_columns(high=pl.col("close") * 1.9)
    same = rows(np.array([50, 50.21, 50.09, 49.9, 50.11, 51]) / 4)
    refused, joined = (join(stored, series(update[5 - common :])) for update in (other, same))
    assert (refused.refused, refused.added, joined.refused, joined.added) == (True, 0, False, 1)


def test_one_bad_close_does_not_stop_an_update():
    joined = join(series(rows([50, 51, 55, 50, 51, 50])), series(rows([50, 51, 52, 50, 51, 50, 49])))
    assert (joined.added, joined.revised) == (1, 2)


def test_levels_join_by_date():
    stored, incoming = series(rows([1, -0.5]), "rates"), series(rows([1.001, 2, 3], days=[0, 1, 5]), "rates")
    kept = join(stored, incoming)
    assert (kept.rows["close"].to_list(), kept.added, kept.revised) == ([1, -0.5, 3], 1, 1)
    assert join(stored, incoming, revise=True).rows["close"].to_list() == [1, 2, 3]
    assert join(stored, series(rows([7], days=[9]), "rates")).added == 1


def test_kinds_do_not_mix():
    with pytest.raises(DataError, match="--kind"):
        join(series(rows([1]), "vix"), series(rows([1])))


@st.composite
def downloads(draw):
    """A true series, and two overlapping parts of it, each on its own scale and with its own gaps."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    close = 100 * np.exp(random.normal(0, 0.02, 16).cumsum())
    truth = rows(close, np.where(random.random(16) < 0.3, close / 50, 0))
    wealth = np.concatenate([[1], growth(truth).cumprod()])
    shared = draw(st.integers(0, 15))

    def part():
        days = np.array(sorted(draw(st.sets(st.integers(0, 15))) | {shared}))
        # Dividends of skipped dates arrive on the next bar, as they do when derived from an adjusted close.
        paid = np.concatenate([[0], wealth[days][1:] / wealth[days][:-1] * close[days][:-1] - close[days][1:]])
        frame = rows(close[days], paid.round(10) + 0.0, days) if draw(st.booleans()) else rows(wealth[days], days=days)
        return frame.with_columns(PRICES * random.uniform(50, 500))

    return truth.with_columns(wealth=wealth), part(), part()


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(downloads())
def test_any_two_parts_join_to_the_true_returns(case):
    truth, stored, incoming = case
    joined = join(series(stored), series(incoming))
    assert joined.revised == 0
    assert joined.rows.schema == SERIES_SCHEMA
    assert joined.rows.join(stored, on="date", how="semi").sort("date").equals(stored)
    assert set(joined.rows["date"]) == set(stored["date"]) | set(incoming["date"])
    wealth = truth.join(joined.rows, on="date", how="semi").sort("date")["wealth"].to_numpy()
    assert growth(joined.rows) == pytest.approx(wealth[1:] / wealth[:-1], abs=1e-9)
    again = join(series(joined.rows), series(incoming), revise=True)
    assert (again.added, again.revised) == (0, 0)
    assert again.rows.equals(joined.rows)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(downloads(), st.integers(0, 15))
def test_a_revision_leaves_the_past_alone_and_settles_the_dispute(case, day):
    _, stored, incoming = case
    before = pl.col("date") < date(2024, 1, 1) + timedelta(day)
    incoming = series(incoming.with_columns(PRICES * pl.when(before).then(1).otherwise(1.3)))
    joined = join(series(stored), incoming, revise=True)
    assert joined.rows.join(stored.filter(before), on="date", how="semi").sort("date").equals(stored.filter(before))
    assert join(series(joined.rows), incoming).revised == 0
