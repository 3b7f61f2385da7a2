"""How a followed mandate's purchase counts on the same session's sale."""

from dataclasses import replace

import pytest

from rdco_assets.execution.funding import lacks_funds
from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.planner import plan_day
from rdco_assets.execution.settlement import settle
from rdco_assets_tests.sizing.accounts import NO_CAPS, TODAY, Account, followed, orders_of, tape_after, weights


def holding_a(falls=False):
    """The whole account is in A, and B is wanted. If A `falls`, it opens under its limit and stays there."""
    tape = tape_after([100, 100, *[95 if falls else 100] * 3], [50] * 5, apart=True)
    if falls:
        tape.open[TODAY + 2, 0], tape.high[TODAY + 2, 0] = 96, 97
    account = Account(tape, followed(capital=10_000), cash=10_000, **NO_CAPS, volatility_target=1)
    account.days(1, s=weights(A=1))
    return account


def at_a_broker(account, buying_power):
    view = replace(account.view, buying_power=buying_power)
    return plan_day(account.book, view, {"s": weights(B=1)}, account.settings, account.engine)


def filled(account, plan, **shares):
    """Settles the next session with the share of each order that is given."""
    reports = {
        order.symbol: OrderReport(order.client_id, "done", order.quantity * shares[order.symbol], order.limit)
        for order in plan.orders
    }
    account.view = account.gauges.view(account.view.bar + 1)
    account.book = settle(plan.book, reports, account.view, account.engine, simulated=False).book


def test_on_the_simulator_a_rotation_takes_one_day():
    account = holding_a()
    [plan] = account.days(1, s=weights(B=1))
    assert orders_of(plan) == [("sell", "A", 100, 100), ("buy", "B", 200, 50)]
    assert account.broker.account().positions == account.book.positions == {"B": 200}


def test_on_the_simulator_nothing_is_bought_until_the_sale_fills():
    account = holding_a(falls=True)
    account.days(1, s=weights(B=1))
    assert (account.book.positions, account.broker.account().cash) == ({"A": 100}, 0)
    account.days(1, s=weights(B=1))
    assert account.broker.account().positions == account.book.positions == {"B": 190}


def test_a_margin_account_rotates_in_one_day():
    assert orders_of(at_a_broker(holding_a(), 10_000)) == [("sell", "A", 100, 100), ("buy", "B", 200, 50)]


def test_a_cash_account_buys_on_the_day_after_it_sells():
    account = holding_a()
    plan = at_a_broker(account, 0)
    assert orders_of(plan) == [("sell", "A", 100, 100)]
    filled(account, plan, A=1)
    assert orders_of(at_a_broker(account, 10_000)) == [("buy", "B", 200, 50)]


def test_a_sale_that_does_not_fill_leaves_an_overdraft_which_a_marketable_sale_ends():
    account = holding_a()
    filled(account, at_a_broker(account, 10_000), A=0.25, B=1)
    assert account.book.cash == pytest.approx(-7500)
    plan = at_a_broker(account, 2500)
    assert orders_of(plan) == [("sell", "A", 75, 95)]
    assert plan.targets[0].cause == "overdraft"


def test_a_purchase_is_withheld_only_if_the_sale_that_pays_for_it_was_refused():
    plan = at_a_broker(holding_a(), 10_000)
    assert [lacks_funds(plan.orders[1], plan.book, refused) for refused in ({"A"}, {"C"}, set())] == [
        True,
        False,
        False,
    ]
