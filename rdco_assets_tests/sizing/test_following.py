"""The `follow` method, day by day on the simulator."""

import numpy as np
import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.sizing import changes, kill_switch
from rdco_assets.sizing.signal import Signal
from rdco_assets_tests.sizing.accounts import NO_CAPS, Account, followed, orders_of, strategy, tape_after, weights

FLAT = [100] * 12


def dollars(account, mandate="s"):
    return {h.symbol: round(h.value, 2) for h in account.book.holdings if h.mandate == mandate and h.lots}


def test_it_has_no_stop_and_no_add_and_its_capital_compounds():
    account = Account(tape_after([100, 100, 80, 80, 150, 150, 150]), followed(), **NO_CAPS, volatility_target=1)
    plans = account.days(6, s=weights(A=1))
    assert [orders_of(plan) for plan in plans] == [[("buy", "A", 100, 100)], [], [], [], [], []]
    assert {target.stop for plan in plans for target in plan.targets} == {None}
    assert account.book.mandate("s").capital == pytest.approx(15_000)


def test_it_trades_only_on_its_decision_days_and_outside_its_own_band():
    account = Account(tape_after(FLAT), followed(horizon="weekly", band=0.3), band=0.01)
    account.days(1, s=weights(A=0.5))
    assert not any(plan.orders for plan in account.days(4, s=weights(A=1)))
    assert not any(plan.orders for plan in account.days(5, s=weights(A=0.7)))
    assert orders_of(account.plan(s=weights(A=0.75))) == [("buy", "A", 25, 100)]


def test_its_limit_is_the_judged_one_and_not_todays():
    assert orders_of(Account(tape_after(FLAT), followed(offset=100)).plan(s=weights(A=0.5))) == [("buy", "A", 50, 101)]


def test_a_missed_decision_day_is_made_up_with_that_days_weights():
    account = Account(tape_after(FLAT, FLAT), followed(horizon="monthly"))
    assert orders_of(account.plan(s=Signal({"A": 0.5}, missed={"B": 0.5}))) == [("buy", "B", 50, 100)]


@pytest.mark.parametrize(
    ("settings", "kelly", "bound", "scale"),
    [
        ({"r_dollars": 1500, "cluster_cap_r": 99}, None, "name", 3000 / 6000),
        ({"r_dollars": 1000, "name_cap_r": 99}, None, "cluster", 4000 / 8000),
        ({"heat_cap": 0.002}, None, "heat", 200 / (8000 * 4 / 100)),
        ({}, 0.1, "kelly", 0.25 * 0.1 * 100_000 / 10_000),
    ],
)
def test_a_limit_scales_the_whole_mandate_and_keeps_its_shape(settings, kelly, bound, scale):
    account = Account(tape_after(FLAT, FLAT), followed(kelly=kelly), **settings)
    [plan] = account.days(1, s=weights(A=0.6, B=0.2))
    assert plan.scales == {"s": {bound: pytest.approx(scale)}}
    assert dollars(account) == pytest.approx({"A": 6000 * scale, "B": 2000 * scale}, abs=0.01)
    assert {target.bound for target in plan.targets} == {bound}


def test_the_volatility_target_is_of_the_whole_account():
    tape = tape_after(FLAT, FLAT, swing=0.03, atr=4)
    account = Account(tape, followed(capital=80_000), **NO_CAPS)
    account.days(1, s=weights(A=0.75, B=0.25))
    closes = tape.close[9:31, 0]
    allowed = 0.12 * 100_000 / (np.std(closes[1:] / closes[:-1], ddof=1) * np.sqrt(252))
    assert dollars(account) == pytest.approx({"A": 0.75 * allowed, "B": 0.25 * allowed}, abs=0.01)


def test_other_holdings_keep_their_room_and_followed_mandates_give_way_in_proportion():
    core = strategy("core", "conviction-core", "adopted")
    account = Account(tape_after(FLAT, FLAT, apart=True), followed("a", 8000), followed("b", 8000), core)
    account.adopt("core", "A", 40).days(1, a=weights(A=1), b=weights(A=0.5, B=0.5))
    assert [dollars(account, key) for key in ("core", "a", "b")] == [{"A": 4000}, {"A": 4000}, {"A": 2000, "B": 2000}]


def test_a_mandate_that_one_limit_cuts_claims_only_what_it_may_hold_of_a_shared_one():
    account = Account(tape_after(FLAT, FLAT, FLAT), followed("a", 60_000), followed("b", 16_000))
    [plan] = account.days(1, a=weights(A=1), b=weights(B=0.5, C=0.5))
    assert (dollars(account, "a"), dollars(account, "b")) == ({"A": 10_000}, {"B": 5000, "C": 5000})
    assert plan.scales["b"] == {"cluster": pytest.approx(10 / 16)}


def test_it_returns_to_full_size_between_decision_days_once_the_limit_lifts():
    account = Account(tape_after(FLAT), followed(horizon="monthly"), r_dollars=2500)
    account.days(1, s=weights(A=1))
    account.settings = account.settings.model_copy(update={"r_dollars": 2700})
    assert not account.days(1)[0].orders
    account.settings = account.settings.model_copy(update={"r_dollars": 5000})
    assert orders_of(account.plan()) == [("buy", "A", 50, 100)]


def test_an_overlay_scales_all_of_it_at_once():
    account = Account(tape_after(FLAT, FLAT, FLAT, apart=True), followed(), strategy("o", "overlay"), **NO_CAPS)
    account.days(2, s=weights(A=0.6, B=0.2), o=weights(C=1))
    plan = account.plan(s=weights(A=0.6, B=0.2), o=weights(C=0.9))
    assert [order for order in orders_of(plan) if order[1] != "C"] == [("sell", "A", 6, 95), ("sell", "B", 2, 95)]


@pytest.mark.parametrize("sleeve", ["satellite", "overlay", "index"])
def test_the_kill_switch_sells_all_of_it_and_a_resume_buys_the_standing_weights_back(sleeve):
    mandate = followed(capital=100_000, sleeve=sleeve, horizon="monthly")
    tape = tape_after([100, 100, 80, 80, 80, 80], FLAT[:6], apart=True)
    account = Account(tape, mandate, **NO_CAPS, volatility_target=1)
    plans = account.days(4, s=weights(A=0.75, B=0.25))
    assert ([plan.killed for plan in plans], dollars(account)) == ([False, False, True, False], {})
    account.book = kill_switch.resume(account.book)
    account.days(1, s=weights(A=0.75, B=0.25))
    assert dollars(account) == {"A": 0.75 * 85_000, "B": 0.25 * 85_000}


def test_new_capital_resizes_it_inside_the_band():
    account = Account(tape_after(FLAT), followed(capital=5000, horizon="monthly"))
    account.days(1, s=weights(A=1))
    account.book = changes.set_capital(account.book, "s", 5500)
    assert orders_of(account.plan()) == [("buy", "A", 5, 100)]


@pytest.mark.parametrize("mandate", [followed(capital=50_000), strategy(capital=50_000)], ids=["follow", "managed"])
def test_shares_that_a_cut_in_capital_leaves_to_sell_do_not_lever_what_remains(mandate):
    tape = tape_after([100, 100, 100, 90, 81, 81])
    tape.open[-3:-1], tape.high[-3:-1] = tape.close[-3:-1], tape.close[-3:-1]  # Two gaps, past any limit.
    account = Account(tape, mandate, **NO_CAPS, volatility_target=1, kill_drawdown=1)
    account.days(2, s=weights(A=1))
    assert dollars(account)["A"] > 20_000
    account.book = changes.set_capital(account.book, "s", 1000)
    account.days(2, s=weights(A=1))
    returns = [profit.pnl / profit.capital for profit in account.profits if profit.mandate == "s"]
    assert returns[-2:] == pytest.approx([-0.1, -0.1])
    assert account.book.mandate("s").capital == pytest.approx(810)


def test_capital_is_not_promised_twice():
    book = Account(tape_after(FLAT), followed("a", 70_000)).book
    with pytest.raises(
        RefusedError, match=r"\$30,000.00 of the account's \$100,000.00 is free: \$70,000 is promised to a"
    ):
        changes.add_mandate(book, followed("b", 30_001))
    book = changes.add_mandate(book, followed("b", 30_000))
    for refused in (lambda: changes.set_capital(book, "a", 70_001), lambda: changes.add_mandate(book, strategy("m"))):
        with pytest.raises(RefusedError, match="promised to"):
            refused()
    assert changes.add_mandate(changes.retire(book, "a"), followed("c", 70_000)).mandate("c").capital == 70_000


def test_a_managed_strategy_spends_none_of_the_cash_that_is_promised():
    account = Account(tape_after(FLAT, FLAT, apart=True), followed(capital=90_000), strategy("m"), **NO_CAPS)
    account.days(2, s=weights(), m=weights(B=1))
    account.days(1, s=weights(A=1), m=weights(B=1))
    assert (dollars(account), dollars(account, "m")) == ({"A": 90_000}, {"B": 10_000})


def test_two_mandates_in_one_symbol_each_hold_their_own_weights():
    account = Account(tape_after(FLAT), followed("a", 4000), followed("b", 2000))
    account.days(1, a=weights(A=1), b=weights())
    [plan] = account.days(1, a=weights(A=0.25), b=weights(A=1))
    assert orders_of(plan) == [("sell", "A", 10, 100)]
    assert (dollars(account, "a"), dollars(account, "b")) == ({"A": 1000}, {"A": 2000})
