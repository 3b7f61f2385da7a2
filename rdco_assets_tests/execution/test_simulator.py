import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.execution.broker import BrokerAccount, SimulatedAccount
from rdco_assets.execution.orders import Order
from rdco_assets.execution.simulator import Simulator
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.view import Gauges
from rdco_assets_tests.engine.markets import tape_of

ENGINE = EngineSettings(cost_bps=10)
DAY = tape_of([0]).dates[0].item()


def broker(cash=1001.0, **positions):
    return Simulator(SimulatedAccount(day=DAY, cash=cash, positions=positions), ENGINE)


def stored(simulator):
    return Simulator(SimulatedAccount.model_validate_json(simulator.state.model_dump_json()), ENGINE)


def order(side, quantity, limit, symbol="S0"):
    return Order.of("test", DAY, symbol, side, quantity, limit)


def session(close, **bar):
    tape = tape_of([close, close], **{name: [price, price] for name, price in bar.items()})
    return Gauges(tape, SizingSettings()).view(1)


@pytest.mark.parametrize(
    ("limit", "bar", "price"),
    [
        (100, {"open": 99, "high": 102, "low": 98}, 99),
        (100, {"open": 101, "high": 102, "low": 99}, 100),
        (100, {"open": 101, "high": 102, "low": 100}, None),
        (100, {"open": 100.01, "high": 102, "low": 100.01}, None),
        (100.004, {"open": 100.004, "high": 102, "low": 100.004}, 100),
    ],
)
def test_a_day_limit_fills_by_the_engines_rule_or_expires(limit, bar, price):
    simulator = broker()
    simulator.send(order("buy", 10, limit))
    report = simulator.run_session(session(102, **bar))["S0"]
    assert (report.state, report.filled_price, simulator.state.open_orders) == ("done", price, ())
    assert simulator.account().cash == pytest.approx(1001 - 10.01 * (price or 0))


def test_a_close_only_bar_cannot_overdraw_the_account():
    simulator = broker()
    simulator.send(order("buy", 10, 100))
    assert simulator.run_session(session(125))["S0"].filled_quantity == pytest.approx(8)
    assert simulator.account().cash == pytest.approx(0, abs=1e-6)


def test_open_buys_reserve_cash_and_open_sells_free_none():
    simulator = broker(S0=5)
    orders = [order("sell", 5, 100), order("buy", 6, 100, "B"), order("buy", 5, 100, "C"), order("sell", 1, 100, "D")]
    details = [simulator.send(order).detail for order in orders]
    assert details == ["accepted", "accepted", "insufficient cash", "insufficient shares"]


def test_an_order_sent_again_is_not_doubled_even_after_storing():
    simulator, buy = broker(), order("buy", 2, 100)
    simulator.send(buy)
    simulator = stored(simulator)
    simulator.send(buy)
    simulator.run_session(session(100))
    simulator = stored(simulator)
    assert (simulator.send(buy).filled_quantity, simulator.account().positions) == (2, {"S0": 2})
    assert simulator.send(order("buy", 1, 100, "B")).detail == "its session is over"
    with pytest.raises(RefusedError, match="only once"):
        simulator.run_session(session(100))


def test_a_cancelled_order_does_not_fill():
    simulator, buy = broker(), order("buy", 2, 100)
    assert simulator.cancel(buy.client_id) is None
    simulator.send(buy)
    assert simulator.cancel(buy.client_id).state == "done"
    assert (simulator.run_session(session(100)), simulator.account()) == ({}, BrokerAccount(1001, {}))


def test_a_split_adjusts_the_position_and_its_open_order():
    simulator = broker(0, S0=10)
    simulator.send(order("sell", 4, 400))
    simulator.split("S0", 4)
    simulator.run_session(session(100, open=100, high=101, low=99))
    assert simulator.account() == BrokerAccount(pytest.approx(1598.4), {"S0": 24})


def test_transfers_cannot_go_short():
    with pytest.raises(RefusedError, match="does not hold"):
        broker(S0=1).transfer("S0", -2)
