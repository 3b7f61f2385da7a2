from contextlib import closing
from datetime import date

import pytest
from alpaca.common.exceptions import APIError
from alpaca.trading.client import TradingClient

from rdco_assets.data.symbols import normal_symbol
from rdco_assets.execution.alpaca import AlpacaBroker, OpenOrder
from rdco_assets.execution.broker import BrokerAccount, BrokerError
from rdco_assets.execution.orders import Order, OrderReport
from rdco_assets.execution.reconciliation import reconcile
from rdco_assets_tests.execution.fake_alpaca import FakeAlpaca


def order(side="buy", quantity=2.5, limit=100.0, symbol="MU", day=1):
    return Order.of("book", date(2024, 3, day), symbol, side, quantity, limit)


def posts(fake):
    return [body for method, _, body in fake.requests if method == "POST"]


@pytest.fixture
def fake():
    with FakeAlpaca(cash=10_000) as server:
        yield server


@pytest.fixture
def pauses():
    return []


@pytest.fixture
def broker(fake, pauses):
    settings = fake.settings.model_copy(update={"retry_wait_seconds": 2})
    with closing(AlpacaBroker(settings, fake.environment, pauses.append)) as opened:
        yield opened


def test_an_order_goes_out_as_a_day_limit_and_comes_back_filled(fake, broker):
    buy = order(limit=106.215)
    assert broker.report(buy.client_id) is None
    assert broker.send(buy) == OrderReport(buy.client_id, "open", detail="accepted")
    fields = {"symbol": "MU", "side": "buy", "qty": "2.5", "limit_price": "106.21"}
    assert posts(fake) == [{"client_order_id": buy.client_id, "type": "limit", "time_in_force": "day", **fields}]
    fake.run_session({"MU": (104, 107, 103, 105)})
    assert broker.report(buy.client_id) == OrderReport(buy.client_id, "done", 2.5, 104, detail="filled")
    assert broker.account() == BrokerAccount(9740, {"MU": 2.5}, buying_power=19_742.5)


@pytest.mark.parametrize("ending", ["expired", "canceled", "done_for_day"])
def test_an_order_that_ends_keeps_its_partial_fills(fake, broker, ending):
    buy = order(quantity=10)
    broker.send(buy)
    fake.fill(buy.client_id, 96, 0.2)
    assert broker.report(buy.client_id) == OrderReport(buy.client_id, "open", 2, 96, detail="partially_filled")
    fake.run_session({"MU": (101, 102, 99, 101)}, partial={"MU": 0.75}, unfilled=ending)
    assert broker.report(buy.client_id) == OrderReport(buy.client_id, "done", 8, 99, detail=ending)


@pytest.mark.parametrize("fault", [504, 500, "drop", "html"])
def test_an_order_accepted_behind_a_failure_is_placed_once_though_the_day_is_rerun(fake, broker, fault):
    fake.fail(fault, "POST", accepted=True)
    assert broker.send(order()).state == "open"
    fake.run_session({"MU": 99})
    assert broker.send(order()).filled_quantity == 2.5
    assert (fake.accepted, len(posts(fake))) == (1, 1)


def test_a_silent_server_times_out_and_the_order_is_found(fake):
    fake.fail("hang", "POST", accepted=True)
    impatient = fake.settings.model_copy(update={"timeout_seconds": 1})
    assert AlpacaBroker(impatient, fake.environment).send(order()).state == "open"
    assert fake.accepted == 1


def test_an_order_lost_on_the_way_is_an_error_and_can_be_sent_again(fake, broker):
    fake.fail(504, "POST")
    with pytest.raises(BrokerError, match="did not confirm the order for MU"):
        broker.send(order())
    assert broker.send(order()).state == "open"
    assert fake.accepted == 1


def test_a_copy_that_lands_between_the_lookup_and_the_post_is_not_a_refusal(fake, broker, monkeypatch):
    place = fake.place
    monkeypatch.setattr(fake, "place", lambda **body: [place(**body), place(**body)])
    assert broker.send(order()).state == "open"
    assert fake.accepted == 1


@pytest.mark.parametrize("fault", ["html404", "html", 503, 301])
def test_a_failed_lookup_is_never_taken_for_an_unknown_order(fake, broker, fault):
    broker.send(order())
    fake.fail(fault, path="by_client_order_id", times=99)
    for call in (lambda: broker.report(order().client_id), lambda: broker.send(order())):
        with pytest.raises(BrokerError, match="Try again later"):
            call()
    assert len(posts(fake)) == 1


def test_a_rate_limit_is_waited_out_for_a_minute_and_then_reported(fake, broker, pauses):
    fake.fail(429, "POST", times=5)
    assert broker.send(order()).state == "open"
    assert (pauses, fake.accepted) == ([2, 4, 8, 16, 32], 1)
    fake.fail(429, times=99)
    with pytest.raises(BrokerError, match="limiting the rate"):
        broker.account()


def test_a_refusal_is_a_report_with_the_brokers_reason(fake, broker):
    fake.unlisted.add("GONE")
    fake.hold("SMH", 5)
    fake.place(symbol="SMH", side="sell", qty=4, limit_price=90)
    refused = {
        "insufficient buying power": order(quantity=1000),
        "potential wash trade": order(symbol="SMH"),
        "insufficient qty": order("sell", 2, symbol="SMH"),
        "not found": order(quantity=1, symbol="GONE"),
        "does not list": order(symbol="GONE"),
    }
    for reason, bad_order in refused.items():
        report = broker.send(bad_order)
        assert (report.state, reason in report.detail) == ("rejected", True), report
    assert fake.accepted == 1


def test_a_client_id_that_was_used_for_the_other_side_is_not_mistaken_for_this_order(fake, broker):
    broker.send(order())
    fake.run_session({"MU": 99})
    assert broker.send(order("sell")).state == "rejected"


def test_shares_that_are_not_held_are_never_sold(fake, broker):
    assert "never sells short" in broker.send(order("sell", 3)).detail
    assert not posts(fake)


@pytest.mark.parametrize("held", ["0.00001", "12345678.123456789"])
def test_an_exit_uses_the_positions_own_digits(fake, broker, held):
    fake.hold("MU", held)
    broker.send(order("sell", broker.account().positions["MU"]))
    fake.run_session({"MU": 100})
    assert (posts(fake)[0]["qty"], fake.positions) == (held, {})


def test_an_asset_without_fractions_is_bought_in_whole_shares(fake, broker):
    fake.whole_shares_only.add("MU")
    assert broker.send(order(quantity=2.9)).state == "open"
    assert "whole shares only" in broker.send(order(quantity=0.9, day=4)).detail
    assert [body["qty"] for body in posts(fake)] == ["2"]


def test_class_shares_are_spelt_as_alpaca_spells_them(fake, broker):
    broker.send(order(symbol=normal_symbol("brk-b")))
    assert [open_order.symbol for open_order in broker.open_orders()] == ["BRK.B"]
    fake.run_session({"BRK.B": 100})
    assert broker.account().positions == {"BRK.B": 2.5}


def test_an_unknown_status_counts_as_open(fake, broker):
    broker.send(order())
    fake.orders[0]["status"] = "pondering"
    assert broker.report(order().client_id).state == "open"
    assert broker.open_orders() == [OpenOrder(order().client_id, "MU", "buy")]


def test_a_cancel_is_read_back_until_it_is_final(fake, broker):
    assert broker.cancel("unknown") is None
    broker.send(order())
    fake.fill(order().client_id, 100, 0.4)
    fake.reads_until_cancelled = 4
    assert broker.cancel(order().client_id).state == "open"
    cancelled = OrderReport(order().client_id, "done", 1, 100, detail="canceled")
    assert [broker.cancel(order().client_id) for _ in range(2)] == [cancelled] * 2


def test_a_cancel_that_loses_the_race_reports_the_fill(fake, broker, monkeypatch):
    broker.send(order())
    cancel = fake._cancel
    monkeypatch.setattr(fake, "_cancel", lambda working: [fake.fill(order().client_id, 100), cancel(working)])
    assert broker.cancel(order().client_id).detail == "filled"


def test_open_orders_are_paged_past_five_hundred(fake, broker):
    ids = [fake.place(symbol=f"S{n}", side="sell", qty=1, limit_price=5)["client_order_id"] for n in range(1003)]
    assert [open_order.client_id for open_order in broker.open_orders()] == ids[::-1]


def test_an_account_that_is_not_paper_gets_no_further_request(fake, broker):
    fake.account_fields["account_number"] = "912345678"
    for call in (lambda: broker.send(order()), lambda: broker.cancel("id"), broker.account, broker.open_orders):
        with pytest.raises(BrokerError, match="paper account"):
            call()
    assert {path for _, path, _ in fake.requests} == {"/v2/account"}


@pytest.mark.parametrize("fields", [{"trading_blocked": True}, {"trade_suspended_by_user": True}, {"status": "NEW"}])
def test_a_blocked_account_can_be_read_but_is_sent_nothing(fake, broker, fields):
    fake.account_fields = fields
    assert broker.account().cash == 10_000
    with pytest.raises(BrokerError, match=broker.identity().obstacle):
        broker.send(order())
    assert not posts(fake)


def test_a_reset_account_refuses_the_old_keys_and_has_a_new_identity(fake, broker):
    before, keys = broker.identity(), fake.environment
    fake.reset()
    with pytest.raises(BrokerError, match="did not accept the keys") as refusal:
        broker.send(order())
    assert not any(key in str(refusal.value) for key in keys.values())
    assert refusal.value.__context__ is None
    assert AlpacaBroker(fake.settings, fake.environment).identity().account_id != before.account_id


def test_the_clock_is_in_new_york_time(broker):
    clock = broker.clock()
    assert (clock.is_open, clock.next_open.isoformat()) == (False, "2024-03-04T09:30:00-05:00")


def test_a_split_that_paper_ignores_is_a_break(fake, broker):
    broker.send(order(quantity=10, limit=400))
    fake.run_session({"MU": 400})
    fake.split("MU", 4)
    (found,) = reconcile({"MU": 10}, 6000, broker.account(), {"MU": 4}).breaks
    assert (found.kind, found.expected, found.found, fake.equity) == ("split", 40, 10, 7000)


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"limit_price": 106.215}, 422, "sub-penny increment"),
        ({"limit_price": 0.1 + 0.2}, 422, "sub-penny increment"),
        ({"qty": 0.001}, 403, "minimal amount"),
        ({"qty": None, "notional": 0.5}, 422, "notional amount must be"),
        ({"time_in_force": "opg"}, 422, "must be DAY orders"),
        ({"side": "sell"}, 422, "cannot be sold short"),
    ],
)
def test_the_fake_refuses_what_alpaca_refuses(fake, changes, status, message):
    sdk = TradingClient(fake.key, fake.secret, url_override=fake.url)
    body = {"symbol": "MU", "side": "buy", "type": "limit", "time_in_force": "day", "qty": 1.5, "limit_price": 100}
    with pytest.raises(APIError, match=message) as refusal:
        sdk.post("/orders", body | changes)
    assert refusal.value.status_code == status
    assert sdk.get_order_by_id(sdk.post("/orders", body)["id"]).qty == "1.5"
