"""The daily round through alpaca-py, against the loopback fake."""

from unittest import mock

import dagster as dg
import numpy as np
import polars as pl
import pytest

from rdco_assets.cli.daily import show_orders
from rdco_assets.core.errors import RdcoError
from rdco_assets.execution.account import AccountChange, Ticket
from rdco_assets.execution.alpaca import AlpacaBroker
from rdco_assets.execution.orders import Order
from rdco_assets.pipeline.graph import build_definitions
from rdco_assets.sizing.book import Leg, Mandate
from rdco_assets.workflows.state import load_accounts
from rdco_assets.workflows.trading import asset_checks, daily
from rdco_assets.workflows.trading.accounts import commit
from rdco_assets_tests import direct
from rdco_assets_tests.execution.fake_alpaca import FakeAlpaca
from rdco_assets_tests.theses import SOURCE
from rdco_assets_tests.workflows.trading.days import (
    DAYS,
    ENTRY,
    account,
    add_settings,
    bar,
    deploy,
    land,
    orders_of,
    passed_id,
    quiet_rows,
    trade,
)


class Killed(BaseException):
    pass


@pytest.fixture
def fake(passed, monkeypatch):
    with FakeAlpaca(today=DAYS[0]) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        add_settings(passed, f'[trading]\nbroker = "alpaca"\nalpaca_url = "{server.url}"\nretry_wait_seconds = 0.0')
        yield server


def at_entry(user, fake):
    """Deployed, on a day when every lookback says buy."""
    direct.set_date(user, DAYS[ENTRY])
    fake.today = DAYS[ENTRY]
    return deploy(user)


def killed(user, *, after_sending):
    send = AlpacaBroker.send

    def dying(broker, order):
        if after_sending:
            send(broker, order)
        raise Killed

    try:
        with mock.patch.object(AlpacaBroker, "send", dying):
            trade(user)
    except Killed:
        return True
    return False


@pytest.mark.slow
def test_sixty_days_of_faults_lose_and_double_no_order(passed, fake):
    add_settings(passed, "[sizing]\nstop_atrs = 0.7\nwidest_stop_atrs = 0.7\ncool_off_days = 1")  # Trades often.
    mandate, faults, met = at_entry(passed, fake), ["429", "504", "kill before", "kill after", "rerun"], []
    random, days = np.random.default_rng(0), DAYS[ENTRY : ENTRY + 61]
    for day in days:
        if day > days[0]:
            prices = bar(day) if random.random() < 0.8 else None  # With no bar at the broker, the order expires.
            fake.run_session({"SYN": prices} if prices else {}, {"SYN": random.choice([0.4, 1])}, day)
        direct.set_date(passed, day)
        fault, before = faults[len(met) % len(faults)], fake.accepted
        if fault.startswith("kill") and killed(passed, after_sending=fault == "kill after"):
            assert passed.sql(f"SELECT state FROM orders WHERE date = '{day}'") == [("recorded",)]
        elif fault in ("429", "504"):
            fake.fail(int(fault), "POST", times=3 if fault == "429" else 1, accepted=fault == "504")
        found = trade(passed)
        fake.recover()
        if fault == "rerun" and found.tickets:
            assert trade(passed).tickets == found.tickets
        assert (found.trouble, found.breaks) == (None, ())
        assert fake.accepted - before == len(found.tickets) == len(fake.open_orders)
        met += [fault] * len(found.tickets)

    assert set(met) == set(faults)
    at_broker = [(order["client_order_id"], float(order["filled_qty"])) for order in fake.orders]
    assert passed.sql("SELECT client_id, filled_quantity FROM orders ORDER BY date") == at_broker
    ends = passed.sql("SELECT DISTINCT filled_quantity > 0, filled_quantity = quantity FROM orders")
    assert set(ends) == {(False, False), (True, False), (True, True)}
    daily.run_steps(passed.state, [daily.drift])
    [(profit,)] = passed.sql(f"SELECT sum(pnl) FROM attribution WHERE mandate = '{mandate}'")
    equity = float(fake.cash) + float(fake.positions.get("SYN", 0)) * bar(days[-1])[3]
    assert profit == pytest.approx(equity - 100_000, abs=0.005)
    assert passed.sql("SELECT count(*), bool_and(signal_matches) FROM drift") == [(60, True)]


def test_an_order_that_landed_just_before_a_kill_is_settled_without_a_rerun(passed, fake):
    at_entry(passed, fake)
    assert killed(passed, after_sending=True)
    fake.run_session({"SYN": bar(DAYS[ENTRY + 1])[3]}, day=DAYS[ENTRY + 1])
    found = trade(passed, DAYS[ENTRY + 1])
    assert found.book.positions == {"SYN": float(fake.positions["SYN"])}
    assert found.breaks == ()


def test_an_outage_fails_the_command_and_the_next_run_sends_the_order(passed, fake):
    at_entry(passed, fake)
    fake.fail(500, "POST", times=9)
    trade(passed)
    with pytest.raises(RdcoError, match="did not confirm the order for SYN"):
        show_orders(passed.workspace, [])
    fake.recover()
    assert orders_of(trade(passed)) == [("buy", "SYN", "open")]
    assert fake.accepted == 1


def test_orders_priced_for_a_session_that_is_over_are_not_sent(passed, fake):
    at_entry(passed, fake)
    fake.today = DAYS[ENTRY + 1]
    assert "No order was sent" in trade(passed).trouble
    assert fake.accepted == 0


def test_a_halt_during_the_session_keeps_what_has_filled_and_cancels_the_rest(passed, fake):
    at_entry(passed, fake)
    [ticket] = trade(passed).tickets
    fake.fill(ticket.order.client_id, ticket.order.limit, 0.5)
    passed.run("halt")
    assert (fake.open_orders, account(passed).breaks) == ([], ())
    fake.run_session({}, day=DAYS[ENTRY + 1])
    found = trade(passed, DAYS[ENTRY + 1])
    assert found.book.positions == {"SYN": float(fake.positions["SYN"])}
    assert orders_of(found) == [("sell", "SYN", "open")]


def test_nothing_reaches_alpaca_without_a_pass_and_a_deploy_even_by_the_orders_asset_alone(passed, fake):
    fake.hold("IDX", 1)
    passed.run("adopt", "IDX", "--lot", "1,50,2011-03-01")
    unpassed = passed.run("incubate", direct.survivors(passed)[1]).out.split("Incubating as ")[1].split(",")[0]
    daily.run_steps(passed.state)
    real = load_accounts(passed.workspace)["alpaca"]
    forged = {"SYN": passed_id(passed), "QQQ": unpassed, "IDX": "IDX"}  # The last is adopted, and may only sell.
    book = real.book.but(
        mandates=(
            *real.book.mandates,
            *(Mandate(id=m, sleeve="satellite", origin="deployed") for m in (forged["SYN"], unpassed)),
        ),
        legs=tuple(Leg(mandate=m, symbol=symbol, quantity=1, price=50) for symbol, m in forged.items()),
    )
    tickets = tuple(Ticket(order=Order.of("x", DAYS[0], symbol, "buy", 1, 50)) for symbol in (*forged, "MU"))
    commit(passed.state.ledger, AccountChange(real.but(book=book, tickets=tickets)))
    direct.tamper(
        passed, f"INSERT INTO deployments (mandate, broker, origin) VALUES ('{unpassed}', 'alpaca', 'deployed')"
    )

    job = build_definitions(passed.root).resolve_implicit_global_asset_job_def()
    assert job.execute_in_process(asset_selection=[dg.AssetKey("orders")]).success
    assert fake.accepted == 0
    assert len(asset_checks.orders_accepted(passed.workspace)) == 4


def test_a_refusal_keeps_its_first_day_until_the_order_is_taken(passed, fake):
    mandate, fake.unlisted = at_entry(passed, fake), {"SYN"}
    name = f"{passed.state.grants[0].label} [{mandate}]"
    trade(passed)
    [finding] = asset_checks.orders_accepted(passed.workspace)
    assert finding.startswith(f"alpaca refused to buy SYN for {name}, first on {DAYS[ENTRY]}: ")
    fake.run_session({}, day=DAYS[ENTRY + 1])
    trade(passed, DAYS[ENTRY + 1])
    assert asset_checks.orders_accepted(passed.workspace) == [finding]

    fake.unlisted = set()
    fake.run_session({}, day=DAYS[ENTRY + 2])
    assert orders_of(trade(passed, DAYS[ENTRY + 2])) == [("buy", "SYN", "open")]
    assert asset_checks.orders_accepted(passed.workspace) == []


def test_a_split_that_paper_ignores_is_a_break_until_it_is_resolved(passed, fake):
    rows = quiet_rows(100, 100).with_columns(pl.col("open", "high", "low", "close") * 4)
    land(passed, "Q", rows[:251])
    fake.hold("Q", 10, 400)
    assert "has 10 shares of Q that are not rdco's" in passed.refused("adopt", "Q", "--lot", "4,300,2011-03-01")
    passed.run("adopt", "Q", "--lot", "10,300,2011-03-01", "--sleeve", "satellite")
    trade(passed)
    fake.split("Q", 4)
    fake.run_session({"Q": 100}, day=DAYS[1])
    land(passed, "Q", rows[240:].with_columns(pl.col("open", "high", "low", "close") / 4))
    found = trade(passed, DAYS[1])
    assert ([mismatch.kind for mismatch in found.breaks], found.tickets, found.book.halted) == (["split"], (), False)
    [finding] = asset_checks.reconciliation(passed.workspace)
    assert finding.startswith("alpaca: Q split 4-for-1")
    assert (f"first seen on {DAYS[1]}" in finding, finding.endswith("`rdco resolve Q`.")) == (True, True)
    fake.run_session({"Q": 100}, day=DAYS[2])
    assert trade(passed, DAYS[2]).reconciled_on == DAYS[2]
    assert asset_checks.reconciliation(passed.workspace) == [finding]

    passed.run("resolve", "q", "--yes")
    found = trade(passed)
    assert (found.breaks, found.tickets, found.book.positions) == ((), (), {"Q": 10})
    assert passed.sql("SELECT sum(pnl) FROM attribution") == [(0,)]


def test_foreign_shares_and_a_deposit_stop_what_they_touch(passed, fake):
    at_entry(passed, fake)
    fake.hold("SYN", 3)
    assert (trade(passed).foreign, fake.accepted) == (("SYN",), 0)
    del fake.positions["SYN"]
    fake.cash += 500
    assert ([mismatch.kind for mismatch in trade(passed).breaks], fake.accepted) == (["cash"], 0)
    passed.run("resolve", "cash", "--yes")
    assert orders_of(trade(passed)) == [("buy", "SYN", "open")]


def test_a_reset_account_is_not_traded_until_the_owner_takes_it(passed, fake, monkeypatch):
    at_entry(passed, fake)
    fake.reset()
    assert "did not accept the keys" in trade(passed).trouble
    for name, value in fake.environment.items():
        monkeypatch.setenv(name, value)
    assert ([mismatch.kind for mismatch in trade(passed).breaks], fake.accepted) == (["account"], 0)
    assert "another paper account" in passed.attempt("doctor").out
    passed.run("resolve", "--yes")
    assert orders_of(trade(passed)) == [("buy", "SYN", "open")]


def test_an_evening_with_another_accounts_keys_loses_no_fill(passed, fake):
    at_entry(passed, fake)
    trade(passed)
    fake.run_session({"SYN": bar(DAYS[ENTRY + 1])[3]}, day=DAYS[ENTRY + 1])
    with mock.patch.multiple(fake, account_id="another", orders=[], positions={}):
        assert "another paper account" in trade(passed, DAYS[ENTRY + 1]).trouble
    found = trade(passed)
    assert (found.book.positions, found.breaks, found.foreign) == ({"SYN": float(fake.positions["SYN"])}, (), ())


def test_a_thesis_incubated_on_the_simulator_buys_nothing_for_its_adopted_shares_at_alpaca(passed, fake):
    land(passed, "Q", quiet_rows())
    land(passed, "R", quiet_rows())
    passed.add_strategy("cycle", SOURCE.replace('["SYN"]', '["Q", "R"]'))
    fake.hold("Q", 10)
    passed.run("adopt", "Q", "--lot", "10,80,2011-03-01", "--thesis", "cycle")
    passed.run("incubate", "cycle")
    daily.run_steps(passed.state)
    desks = load_accounts(passed.workspace)
    assert orders_of(desks["simulator"]) == [("buy", "Q", "open"), ("buy", "R", "open")]
    assert (desks["alpaca"].tickets, fake.accepted) == ((), 0)


def test_an_order_that_is_slow_to_cancel_is_named_and_replaced_by_the_next_run(passed, fake):
    at_entry(passed, fake)
    trade(passed)
    fake.run_session({"SYN": bar(DAYS[ENTRY + 1])[3]}, {"SYN": 0.5}, DAYS[ENTRY + 1])
    assert orders_of(trade(passed, DAYS[ENTRY + 1])) == [("buy", "SYN", "open")]
    fake.reads_until_cancelled = 9
    assert "SYN waits: its last order is still being cancelled" in passed.run("halt").out
    fake.reads_until_cancelled = 0
    assert orders_of(trade(passed)) == [("sell", "SYN", "open")]


def test_a_strategy_retired_as_its_first_order_fills_is_still_watched(passed, fake):
    mandate = at_entry(passed, fake)
    [ticket] = trade(passed).tickets
    fake.fill(ticket.order.client_id, ticket.order.limit)
    passed.run("retire", mandate)
    assert passed.events("watch_ended") == []


def test_a_yfinance_bar_prices_no_order_until_another_source_has_it(passed, fake):
    rows = quiet_rows(90)
    land(passed, "Q", rows, "yfinance")
    fake.hold("Q", 10)
    passed.run("adopt", "Q", "--lot", "10,80,2011-03-01")
    assert "No orders for" in passed.run("retire", "q").out
    assert "never prices an Alpaca order" in asset_checks.fresh_data(passed.workspace)[0]
    land(passed, "Q", rows[-20:], "alpaca")
    assert orders_of(trade(passed)) == [("sell", "Q", "open")]


def test_a_live_host_is_refused_before_any_connection(passed, fake):
    config = passed.root / "rdco.toml"
    config.write_text(config.read_text().replace(fake.url, "https://api.alpaca.markets"))
    with mock.patch("socket.getaddrinfo", side_effect=AssertionError), mock.patch("socket.socket.connect") as connect:
        assert "paper only" in passed.refused("deploy", passed_id(passed), "--yes")
        assert "paper only" in passed.attempt("doctor").out
    assert (connect.call_count, passed.events("deployed")) == (0, [])
