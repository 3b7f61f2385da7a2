from dataclasses import replace

import numpy as np
import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.planner import plan_day
from rdco_assets.execution.settlement import CASH, settle
from rdco_assets.sizing import changes
from rdco_assets.sizing.book import Lot
from rdco_assets_tests.sizing.accounts import FREE, TODAY, Account, orders_of, strategy, tape_after, weights


def settled_with(account, report, simulated=False):
    return settle(
        account.book, {"A": report} if report else {}, account.gauges.view(TODAY + 1), FREE, simulated=simulated
    )


def three_mandates():
    """`s` and `t` buy 60 and 20 shares at $100, while `old` sells 20 that cost $150."""
    account = Account(
        tape_after([100, 101]), strategy("s"), strategy("t"), strategy("old", "index", "adopted"), cash=98_000
    )
    account.book = changes.retire(account.adopt("old", "A", 20, cost=150).book, "old")
    return account, account.plan(s=weights(A=0.12), t=weights(A=0.04))


def test_opposite_legs_cross_and_a_partial_fill_is_shared():
    account, plan = three_mandates()
    assert orders_of(plan) == [("buy", "A", 60, 100)]
    settled = settled_with(account, OrderReport("x", "done", 40, 99.0, fee=2.0))
    assert sorted((f.mandate, f.kind, f.quantity, f.price, f.fee) for f in settled.fills) == [
        ("old", "cross", -20, 100, 0),
        ("s", "cross", 15, 100, 0),
        ("s", "order", 30, 99, 1.5),
        ("t", "cross", 5, 100, 0),
        ("t", "order", 10, 99, 0.5),
    ]
    assert {p.mandate: p.pnl for p in settled.profits} == {"s": 15 + 60 - 1.5, "t": 5 + 20 - 0.5, "old": 0, CASH: 0}
    assert (settled.book.cash, settled.book.positions, settled.book.losses) == (98_000 - 3962, {"A": 60}, ())
    rest = plan_day(settled.book, account.gauges.view(TODAY + 1), {}, account.settings, FREE)
    assert orders_of(rest) == [("buy", "A", 20, 101)]


def test_legs_cross_even_if_the_order_was_never_sent():
    settled = settled_with(three_mandates()[0], None)
    assert ({fill.kind for fill in settled.fills}, settled.book.positions) == ({"cross"}, {"A": 20})


def test_the_oldest_lots_go_first_and_only_their_losses_are_kept():
    account = Account(tape_after([100, 100]), strategy(origin="adopted"))
    lots = [
        Lot(bought_on=account.gauges.days[day], quantity=10, price=price) for day, price in [(3, 70), (1, 120), (2, 90)]
    ]
    account.book = changes.retire(changes.adopt(account.book, "s", "A", lots, 100), "s")
    account.book = plan_day(account.book, account.view, {}, account.settings, FREE).book
    settled = settled_with(account, OrderReport("x", "done", 15, 100.0))
    assert [(lot.quantity, lot.price) for lot in settled.book.holdings[0].lots] == [(5, 90), (10, 70)]
    assert (settled.profits[0].realised, settled.profits[0].pnl) == (-200 + 50, 0)
    assert [(loss.quantity, loss.loss) for loss in settled.book.losses] == [(10, 200)]


@pytest.mark.parametrize(("simulated", "pnl", "interest"), [(True, 0, 10), (False, -250, 0)])
def test_only_the_simulator_pays_income_and_an_ex_date_hits_no_stop(simulated, pnl, interest):
    tape = tape_after([100, 95])
    tape.dividend[-1], tape.cash_rate[-1] = 5, 1e-4
    account = Account(tape, strategy(origin="adopted")).adopt("s", "A", 50)
    account.plan()
    settled = settled_with(account, None, simulated)
    assert [profit.pnl for profit in settled.profits] == [pnl, interest]
    assert settled.book.holdings[0].stop.price == pytest.approx(91)


@pytest.mark.parametrize("cash", [10_000, 1_000_000])
def test_the_signal_return_ignores_size_and_caps(cash):
    account = Account(tape_after([100, 102, 103.02]), cash=cash)
    account.days(2, s=weights(A=0.5))
    assert [profit.signal_return for profit in account.profits[::2]] == pytest.approx([0.01, 0.005])


@pytest.mark.parametrize(("haircut", "equity"), [(0, 70), (0.5, 60)])
def test_a_delisted_holding_is_sold_at_its_last_price(haircut, equity):
    tape, engine = tape_after([10, 4, np.nan], [10, 10, 10]), EngineSettings(cost_bps=0, delisting_haircut=haircut)
    account = (
        Account(tape, strategy("own", "index", "adopted"), cash=0, engine=engine)
        .adopt("own", "A", 5)
        .adopt("own", "B", 5)
    )
    account.days(1)
    account.next_session(delisted={"A"})
    assert (account.book.equity, account.book.positions, account.broker.account().positions) == (
        equity,
        {"B": 5},
        {"B": 5},
    )
    assert [target.symbol for target in account.plan().targets] == ["B"]


@pytest.mark.parametrize(
    ("report", "message"),
    [
        (OrderReport("x", "open", 5, 100.0), "while open"),
        (OrderReport("x", "done", 61, 100.0), "does not fit"),
        (OrderReport("x", "done", 5, None), "does not fit"),
    ],
)
def test_a_report_that_cannot_be_booked_is_refused(report, message):
    with pytest.raises(RefusedError, match=message):
        settled_with(three_mandates()[0], report)


def test_steps_out_of_order_are_refused():
    account, _ = three_mandates()
    with pytest.raises(RefusedError, match="not settled"):
        plan_day(account.book, account.gauges.view(TODAY + 1), {}, account.settings, FREE)
    with pytest.raises(RefusedError, match="no such order"):
        settle(
            account.book, {"B": OrderReport("x", "done", 1, 1.0)}, account.gauges.view(TODAY + 1), FREE, simulated=True
        )
    account.next_session()
    with pytest.raises(RefusedError, match="only once"):
        settle(account.book, {}, replace(account.view), FREE, simulated=True)
