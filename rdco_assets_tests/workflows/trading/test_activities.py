"""Alpaca's fees, income and transfers, against the loopback fake."""

import os
from contextlib import contextmanager
from unittest import mock

import pytest

from rdco_assets.data.series import Series
from rdco_assets.execution import alpaca
from rdco_assets.execution.account import AccountChange
from rdco_assets.workflows.data import importing
from rdco_assets.workflows.trading import overrides, results
from rdco_assets.workflows.trading.accounts import commit
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.execution.fake_alpaca import FakeAlpaca
from rdco_assets_tests.support import User
from rdco_assets_tests.workflows.trading.days import DAYS, account, quiet_rows, trade

SHARES = {"A": 3000, "B": 1000, "C": 100}


@contextmanager
def paper_account(user):
    """It holds 3,000 A, 1,000 B and 100 C, and is the same account each time."""
    with FakeAlpaca(today=DAYS[0]) as fake, mock.patch.dict(os.environ, fake.environment):
        fake.account_id, fake.activities[0]["id"] = "the same", "the first deposit"
        user.configure(more=f'[trading]\nbroker = "alpaca"\nalpaca_url = "{fake.url}"\nretry_wait_seconds = 0.0')
        for symbol, shares in SHARES.items():
            fake.hold(symbol, shares)
        yield fake


@pytest.fixture(scope="module")
def adopted_original(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("adopted") / "workspace")
    user.run("init", user.root)
    rows = quiet_rows(100, 100, 100)
    importing.import_series(user.workspace, [Series(s, "bars", "total", "file", rows) for s in ("IDX", *SHARES)])
    with paper_account(user):
        direct.set_date(user, DAYS[0])
        for symbol, shares in SHARES.items():
            user.run("adopt", symbol, "--lot", f"{shares},100,2011-03-01")
    return user


@pytest.fixture
def user(adopted_original, tmp_path):
    return copy_of(adopted_original, tmp_path)


@pytest.fixture
def fake(user):
    with paper_account(user) as fake:
        yield fake


def session(user, fake, number):
    fake.run_session(dict.fromkeys("ABC", (100, 100, 100, 100)), day=DAYS[number])
    return trade(user, DAYS[number])


def totals(user, column):
    rows = results.attribution(user.workspace)["alpaca"].rows
    return {row.mandate: total for row in rows if (total := getattr(row, column))}


def test_a_fee_listed_after_the_round_is_no_break_and_falls_once_on_those_who_sold(user, fake):
    for symbol in "AB":
        overrides.retire(user.workspace, symbol, None, keep_shares=False)
    trade(user)
    session(user, fake, 1)
    fake.post("FEE", -8.24, activity_sub_type="REG")
    assert (trade(user).breaks, totals(user, "fees")) == ((), {})
    for number in (2, 3):
        found = session(user, fake, number)
        assert (found.breaks, found.book.cash) == ((), pytest.approx(500_000 - 8.24))
        assert totals(user, "fees") == {"A": 6.18, "B": 2.06}
    assert totals(user, "pnl") == {"A": -6.18, "B": -2.06}


def test_each_kind_of_activity_goes_where_it_belongs_and_a_cancelled_one_is_undone(user, fake, monkeypatch):
    monkeypatch.setattr(alpaca, "ACTIVITIES_PAGE_SIZE", 2)
    fake.post("DIV", 30, DAYS[1], symbol="C")
    fake.post("INT", 4, DAYS[1], date=f"{DAYS[1]}T00:00:00Z")
    fake.post("CSW", -60_000)
    mistake = fake.post("FEE", -25, DAYS[1])
    found = session(user, fake, 1)
    assert (found.breaks, found.book.cash, found.book.halted) == ((), 40_009, False)
    assert (totals(user, "income"), totals(user, "pnl")) == ({"C": 30, "(cash)": 4}, {"C": 30, "(cash)": -21})

    mistake["status"], fake.cash = "canceled", fake.cash + 25
    assert (session(user, fake, 2).breaks, totals(user, "fees")) == ((), {})
    fake.post("MA", 900, symbol="C")
    assert [mismatch.kind for mismatch in trade(user).breaks] == ["cash"]


def test_a_book_with_no_record_of_activities_takes_only_those_that_its_cash_lacks(user, fake):
    fake.post("FEE", -5), fake.post("FEE", -3)
    old = account(user)
    resolved_by_hand = old.but(activities=None, book=old.book.but(cash=100_000 - 5))
    commit(user.state.ledger, AccountChange(resolved_by_hand))
    assert trade(user).breaks == ()
    assert (session(user, fake, 1).book.cash, totals(user, "fees")) == (100_000 - 8, {"(cash)": 3})
