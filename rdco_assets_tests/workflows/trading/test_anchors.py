"""A thesis in trading."""

from datetime import timedelta

import pytest

from rdco_assets_tests import direct
from rdco_assets_tests.theses import SOURCE
from rdco_assets_tests.workflows.trading.days import DAYS, account, land, orders_of, quiet_rows, trade


@pytest.fixture
def owner(sealed):
    land(sealed, "Q", quiet_rows(100, 100, 100))
    sealed.add_strategy("cycle", SOURCE.replace('["SYN"]', '["Q"]'))
    return sealed


def anchor(user, name, state):
    return user.run("anchor", "cycle", name, "--state", state).out


def adopt(user, lot="10,80,2011-03-01"):
    return user.attempt("adopt", "Q", "--lot", lot, "--thesis", "cycle")


def test_records_act_on_the_day_they_are_made_and_a_correction_calls_the_sale_off(owner):
    adopt(owner)
    direct.set_date(owner, DAYS[0] + timedelta(days=1))  # A Saturday.
    assert "sells" not in anchor(owner, "price", "broken")
    assert orders_of(trade(owner)) == []
    assert "sells all that the mandate cycle holds" in anchor(owner, "supply", "broken")
    assert orders_of(trade(owner)) == [("sell", "Q", "open")]
    assert "calls off" in anchor(owner, "supply", "intact")
    assert orders_of(trade(owner)) == []
    assert trade(owner, DAYS[1]).book.positions == {"Q": 10}


def test_a_confirmation_after_the_days_plan_adds_at_once_and_only_once(owner):
    owner.run("incubate", "cycle")
    trade(owner)
    held = trade(owner, DAYS[1]).book.positions["Q"]
    anchor(owner, "demand", "confirmed")
    [add] = trade(owner).tickets
    assert (add.order.side, account(owner).lines[0].cause, trade(owner).tickets) == ("buy", "confirmation", (add,))
    after = trade(owner, DAYS[2])
    assert (after.book.positions["Q"], after.tickets) == (pytest.approx(held + add.order.quantity), ())


def test_an_add_outlasts_an_adoption_but_not_a_correction(owner):
    owner.run("incubate", "cycle")
    trade(owner)
    trade(owner, DAYS[1])
    anchor(owner, "demand", "confirmed")
    [add] = trade(owner).tickets
    assert adopt(owner, "1,80,2011-03-01").code == 0
    [again] = trade(owner).tickets
    assert again.order.quantity == pytest.approx(add.order.quantity, abs=1)
    anchor(owner, "demand", "intact")
    assert orders_of(trade(owner)) == []


def test_an_edited_file_promises_no_sale_that_the_frozen_copy_will_not_make(owner):
    adopt(owner)
    owner.add_strategy("cycle", SOURCE.replace('["SYN"]', '["Q"]').replace('"low"', '"high"'))
    anchor(owner, "price", "broken")
    out = anchor(owner, "demand", "broken")
    assert "follows an earlier version of the file, by which it is held" in out
    assert "sells" not in out
    assert orders_of(trade(owner)) == []
    assert "follows an earlier version" in adopt(owner, "1,80,2011-04-01").err


def test_adopting_under_a_broken_thesis_warns_of_the_sale(owner):
    anchor(owner, "price", "broken")
    anchor(owner, "supply", "broken")
    assert "so the next `rdco daily` sells these shares" in adopt(owner).out


def test_today_names_a_break_that_is_too_old_to_count(owner):
    adopt(owner)
    owner.run("anchor", "cycle", "price", "--state", "broken", "--on", "2011-12-28")
    owner.run("anchor", "cycle", "supply", "--state", "broken")
    out = owner.run("today").out
    assert "Too old to count toward an exit: price." in out
    assert "No orders" in out


def test_check_speaks_of_a_thesis_as_one(owner):
    out = owner.run("check", owner.root / "strategies" / "cycle.py").out
    assert "keeps the contract of a thesis" in out
    assert not any(word in out for word in ("Warning", "grid"))
