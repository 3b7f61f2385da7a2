"""Halts, bad prints, dividends and splits in a paper account, from the files that a user would import."""

from datetime import date
from pathlib import Path

import polars as pl
import pytest

from rdco_assets.execution.split_lots import in_todays_shares
from rdco_assets.sizing.book import Lot
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import DATES, imported_workspace, planted_rows, write_bars
from rdco_assets_tests.workflows.trading.days import account, trade

CASES = Path(__file__).parents[2] / "data" / "cases"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    user = imported_workspace(tmp_path_factory.mktemp("events"), planted_rows(0.0, 0, DATES[-3000:]))
    direct.seal(user, "2024-03-01")
    return user


@pytest.fixture
def user(original, tmp_path):
    return copy_of(original, tmp_path)


def load(user, name, *flags):
    return user.run("import", CASES / f"{name}.csv", "--symbol", "QAAA", *flags).out


def holding(user):
    [only] = account(user).book.holdings
    return only


def test_a_special_dividend_is_income_and_no_profit(user):
    assert "fault" not in load(user, "special-dividend", "--basis", "split")
    user.run("adopt", "QAAA", "--lot", "2000,50,2024-02-22")
    assert not trade(user, date(2024, 4, 22)).book.halted
    rows = "FROM attribution WHERE mandate = 'QAAA'"
    assert user.sql(f"SELECT income, value, pnl {rows} AND date = '2024-03-05'") == [(40_000, 60_000, 0)]
    assert user.sql(f"SELECT max(abs(pnl)) < 1000 {rows}") == [(True,)]


@pytest.mark.parametrize(
    ("name", "note", "fill"),
    [
        ("bad-open-fills", "absurd open", ("2024-03-05", 49.9)),
        ("halt-fills-at-stale-price", "halted", ("2024-03-06", 36.0)),
    ],
)
def test_a_sale_waits_for_a_tradable_bar(user, name, note, fill):
    assert note in load(user, name)
    user.run("adopt", "QAAA", "--lot", "100,50,2024-02-22")
    user.run("retire", "QAAA")
    for day in (1, 4, 5, 6):
        trade(user, date(2024, 3, day))
    assert user.sql("SELECT date::VARCHAR, price FROM fills") == [fill]


@pytest.mark.parametrize("false_on", [date(2024, 3, 1), date(2024, 3, 5)], ids=["at adoption", "later"])
def test_a_false_close_is_no_profit_and_no_reason_to_halt(user, tmp_path, false_on):
    true = planted_rows(0.0, 3, DATES[-400:])
    true = true.with_columns(pl.col("open", "high", "low", "close") * 50 / true.filter(date=false_on)["close"][0])
    printed = true.with_columns(close=pl.when(date=false_on).then(70).otherwise("close"))
    user.run("import", write_bars(tmp_path / "printed.parquet", QAAA=printed))
    user.run("adopt", "QAAA", "--lot", "4000,50,2024-02-22")
    for day in (4, 5, 6):
        assert not trade(user, date(2024, 3, day)).book.halted
        assert holding(user).mark == pytest.approx(50, rel=0.05)
    assert user.sql("SELECT max(abs(pnl)) < 10000 FROM attribution WHERE mandate = 'QAAA'") == [(True,)]


def test_a_price_in_other_units_gives_no_fill(user, tmp_path):
    rows = pl.read_csv(CASES / "hundredfold-drop-no-volume.csv")
    rows.with_columns(pl.col("close").shift(fill_value=831)).write_csv(tmp_path / "QAAA.csv")
    assert "falls more than 50-fold" in user.run("import", tmp_path / "QAAA.csv").out
    user.run("adopt", "QAAA", "--lot", "10,830,2024-02-22")
    user.run("retire", "QAAA")
    assert trade(user).tickets
    trade(user, date(2024, 3, 4))
    assert (holding(user).quantity, holding(user).mark) == (10, 830)


def test_a_short_update_of_another_symbol_adds_no_bar_and_no_share(user):
    load(user, "wrong-symbol-stored")
    user.run("adopt", "QAAA", "--lot", "100,50,2024-02-22")
    said = " ".join(load(user, "wrong-symbol-update").split())
    assert "does not look like the stored QAAA, so none of its bars were added" in said
    assert "quarantined" not in said
    trade(user, date(2024, 3, 5))
    assert user.sql("SELECT row_count FROM landed_bars WHERE symbol = 'QAAA'") == [(7,)]
    assert holding(user).quantity == 100


@pytest.mark.parametrize("lot", ["10,200,2024-02-22", "40,50,2024-02-22"])
def test_a_lot_is_adopted_in_todays_shares(user, lot):
    load(user, "adopt-lot-before-split")
    said = " ".join(user.run("adopt", "QAAA", "--lot", lot).out.split())
    assert "Adopted 40 " in said
    assert ("4-for-1 split of 2024-02-27" in said) == lot.startswith("10,")
    [adopted] = holding(user).lots
    assert (adopted.bought_on, adopted.quantity, adopted.price) == (date(2024, 2, 22), 40, 50)
    assert holding(user).quantity * holding(user).mark == pytest.approx(2008)


@pytest.mark.parametrize(
    ("price", "ratios", "quantity", "words"),
    [
        (300, (2, 3), 60, "2-for-1 split of 2020-02-03, the 3-for-1"),
        (150, (2, 3), 30, "priced before the 3-for-1 split"),
        (5, (0.1,), 1, "1-for-10 split"),
        (100, (4,), 10, "does not show which shares"),
        (52, (1.1,), 10, "does not show which shares"),
        (200, (), 10, "If it has split since"),
    ],
)
def test_a_lots_price_tells_which_shares_it_is_in(price, ratios, quantity, words):
    rows = pl.DataFrame({"date": [date(2020, 1, 2)], "close": [100.0]})
    splits = {date(2020, 2, 3 + place): ratio for place, ratio in enumerate(ratios)} | {date(2020, 1, 2): 7}
    lot, note = in_todays_shares(Lot(bought_on=date(2020, 1, 2), quantity=10, price=price), rows, 0.5, splits)
    assert (lot.quantity, lot.quantity * lot.price) == pytest.approx((quantity, 10 * price))
    assert words in note
