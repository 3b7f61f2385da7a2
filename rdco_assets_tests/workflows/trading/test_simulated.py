import json
from contextlib import suppress
from unittest import mock

import numpy as np
import polars as pl
import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.data.calendar import sessions_after
from rdco_assets.data.series import Series
from rdco_assets.data.synthetic import bar_rows
from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.simulator import Simulator
from rdco_assets.workflows.data import importing
from rdco_assets.workflows.trading import asset_checks, daily, overrides
from rdco_assets_tests import direct
from rdco_assets_tests.support import DATES, TREND, planted_rows
from rdco_assets_tests.theses import SOURCE
from rdco_assets_tests.workflows.trading.days import (
    DAYS,
    ENTRY,
    FIRST,
    SYN,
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

pytestmark = pytest.mark.slow


def adopt(user, symbol, lot="100,80,2011-03-01", *options):
    return user.run("adopt", symbol, "--lot", lot, *options)


def rule(user):
    """The deployed cell's weight on each date, worked out from the prices alone."""
    lookback = user.events("deployed")[0]["candidate"]["params"]["lookback"]
    return dict(SYN.select("date", (pl.col("close") > pl.col("close").shift(lookback)).cast(pl.Float64)).rows())


def test_sixty_days_give_the_backtests_signals_and_profits_that_add_up_to_the_brokers(passed):
    # From forty sessions before every lookback first says sell, so that the signal has both of its values.
    first = (
        next(
            place for place in range(ENTRY + 20, len(DAYS)) if SYN["close"][: FIRST + place + 1][-101:].arg_min() == 100
        )
        - 40
    )
    days = DAYS[first : first + 61]
    direct.advance(passed, days[0])
    mandate = deploy(passed)
    adopt(passed, "SYN", "0.5,10,2011-03-01", "--sleeve", "satellite")
    opening = account(passed).book.equity
    passed.run("daily", "--replay", "--as-of", days[-1])

    live, expected = dict(passed.sql("SELECT date, weight FROM live_signals")), rule(passed)
    assert set(live.values()) == {0, 1}
    assert live == {day: expected[day] for day in days}
    assert passed.sql("SELECT count(*), bool_and(signal_matches) FROM drift") == [(60, True)]
    assert passed.sql(f"SELECT min(quantity) < 0, max(quantity) > 0 FROM fills WHERE mandate = '{mandate}'") == [
        (True, True)
    ]
    simulated = account(passed).simulated
    equity = simulated.cash + simulated.positions.get("SYN", 0) * bar(days[-1])[3]
    exported = pl.read_csv(passed.run("attribution").out.encode())
    assert set(exported["mandate"]) == {mandate, "SYN", "(cash)"}
    assert round(exported["pnl"].sum(), 2) == round(equity - opening, 2)

    assert json.loads((passed.root / "warehouse" / "daily.json").read_text())["as_of"] == str(days[-1])
    assert passed.status()["deployed"] == [mandate]
    passed.run("report")
    page = (passed.root / "report.html").read_text()
    assert all(title in page for title in ("As traded", "Profit by strategy", "Limits in use", "Drift of"))


def test_only_a_pass_is_deployed_and_only_with_the_owners_word(passed):
    other = direct.survivors(passed)[1]
    assert "Only a PASS on the holdout may be deployed" in passed.refused("deploy", other, "--yes")
    result = passed.attempt("deploy", passed_id(passed))
    assert "<- as it would trade" in result.out
    assert "Add --yes" in result.err
    assert passed.sql("FROM desks") == passed.events("deployed") == []


def test_a_dry_run_an_edit_and_a_rerun_change_no_order(passed):
    deploy(passed)
    direct.set_date(passed, DAYS[ENTRY])
    rows = passed.sql("FROM desks"), passed.sql("FROM ledger")
    shown = passed.run("daily", "--dry-run").out
    assert (passed.sql("FROM desks"), passed.sql("FROM ledger")) == rows
    assert "the signal enters. The cap on one name limits it." in shown

    passed.add_strategy("trend", TREND.replace("> 0)", "> 9)"))
    [ticket] = trade(passed).tickets
    assert f"limit ${ticket.order.limit:,.2f}" in shown
    assert ticket.order.quantity * ticket.order.limit == pytest.approx(10_000, abs=1)
    assert trade(passed).tickets == (ticket,)
    assert passed.sql("SELECT state FROM orders") == [("open",)]
    assert ("user", "live feed") in passed.sql("SELECT split_part(principal, ':', 1), type FROM access_log")


def test_missed_sessions_are_settled_and_named(sealed):
    land(sealed, "Q", quiet_rows(101, 102, 103, 104, 105))
    adopt(sealed, "Q")
    trade(sealed)
    assert trade(sealed, DAYS[5]).book.settled_on == DAYS[5]
    assert sealed.sql("SELECT count(*), round(sum(pnl), 6) FROM attribution WHERE mandate = 'Q'") == [(5, 500)]
    assert "no run was made on 4 sessions" in sealed.run("doctor").out


def test_stale_bars_stop_orders_and_a_late_dividend_is_still_paid(sealed):
    rows = quiet_rows(100, 90, 90, 90).with_columns(dividend=np.where(np.arange(255) == 251, 1.0, 0.0))
    land(sealed, "Q", rows[:251], basis="split")
    adopt(sealed, "Q", "100,80,2011-03-01", "--sleeve", "satellite")
    trade(sealed)
    trade(sealed, DAYS[1])
    [finding] = asset_checks.fresh_data(sealed.workspace)
    assert finding.startswith(f"Q is not traded: its bars end on {DAYS[0]}. Run `rdco fetch` or `rdco import FILE`")
    assert orders_of(trade(sealed, DAYS[2])) == []
    assert asset_checks.fresh_data(sealed.workspace) == [finding]
    land(sealed, "Q", rows, basis="split")
    assert orders_of(trade(sealed)) == [("sell", "Q", "open")]
    assert trade(sealed, DAYS[3]).book.positions == {}
    assert sealed.sql("SELECT sum(income) FROM attribution WHERE mandate = 'Q'") == [(100,)]
    assert asset_checks.fresh_data(sealed.workspace) == []


def test_a_split_between_downloads_is_no_loss_and_fires_no_stop(sealed):
    rows = quiet_rows(101, 100)
    land(sealed, "Q", rows[:251])
    adopt(sealed, "Q", "100,80,2011-03-01", "--sleeve", "satellite")
    trade(sealed)
    land(sealed, "Q", rows[240:].with_columns(pl.col("open", "high", "low", "close") / 4))
    after = trade(sealed, DAYS[2])
    assert after.book.positions == after.simulated.positions == {"Q": 400}
    assert (after.tickets, after.breaks) == ((), ())
    assert sealed.sql("SELECT round(sum(pnl), 6) FROM attribution WHERE mandate = 'Q'") == [(0,)]


def test_the_kill_switch_closes_satellites_spares_the_core_and_is_announced_once(sealed, inbox):
    land(sealed, "CORE", quiet_rows(75, 75, 75))
    land(sealed, "SAT", quiet_rows(100, 100, 100))
    adopt(sealed, "CORE", "1000,80,2011-03-01")
    adopt(sealed, "SAT", "10,80,2011-03-01", "--sleeve", "satellite")
    trade(sealed)
    out = sealed.run("daily", "--as-of", DAYS[1]).out
    assert "The kill switch fired: equity is 12.4% under its peak" in out
    assert orders_of(account(sealed)) == [("sell", "SAT", "open")]
    causes = [alert for alert in inbox.received if "kill switch fired" in alert]
    assert sorted("check kill_switch failed" in alert for alert in causes) == [False, True]
    assert sum("Sell 10 SAT, limit $95.00, for SAT" in alert for alert in inbox.take()) == 1
    assert f"On {DAYS[2]}, SAT sold 10 SAT at $100.00." in sealed.run("daily", "--as-of", DAYS[2]).out
    assert (account(sealed).book.positions, inbox.take()) == ({"CORE": 1000}, [])
    sealed.run("resume")
    assert not trade(sealed, DAYS[3]).book.halted
    assert "nothing to resume" in sealed.refused("resume")


def test_the_workspace_is_not_locked_while_an_order_is_announced(sealed, inbox):
    def take_the_lock():
        with suppress(RefusedError), sealed.workspace.lock(wait=False):
            was_free.append(True)

    land(sealed, "SAT", quiet_rows())
    adopt(sealed, "SAT", "10,80,2011-03-01", "--sleeve", "satellite")
    trade(sealed)
    inbox.take()
    was_free, inbox.on_alert = [], take_the_lock
    sealed.run("halt")
    assert any("Sell 10 SAT" in alert for alert in inbox.received)
    assert len(was_free) == len(inbox.received)


def test_a_halt_cancels_a_working_purchase_and_a_resume_places_it_under_a_new_id(passed):
    deploy(passed)
    [first] = trade(passed, DAYS[ENTRY]).tickets
    assert "No orders for" in passed.run("halt").out
    assert account(passed).simulated.open_orders == ()
    overrides.resume(passed.workspace, None)
    [second] = trade(passed).tickets
    assert (second.order.quantity, second.state) == (first.order.quantity, "open")
    assert passed.sql("SELECT detail FROM orders ORDER BY detail") == [("accepted",), ("canceled",)]


def test_a_resume_calls_off_the_sales_of_the_halt(sealed):
    land(sealed, "Q", quiet_rows(100))
    adopt(sealed, "Q", "10,80,2011-03-01", "--sleeve", "satellite")
    assert "Sell 10 Q" in sealed.run("halt").out
    assert "No orders" in sealed.run("resume").out
    assert trade(sealed, DAYS[1]).book.positions == {"Q": 10}


def test_holdings_move_to_another_sleeve_the_way_that_the_refusal_says(sealed):
    land(sealed, "Q", quiet_rows(110, 110))
    adopt(sealed, "Q")
    trade(sealed, DAYS[1])
    move = ("adopt", "Q", "--lot", "100,80,2011-03-01", "--sleeve", "index")
    assert "`rdco retire Q --keep-shares`" in sealed.refused(*move)
    sealed.run("retire", "Q", "--keep-shares")
    sealed.run(*move)
    book = trade(sealed, DAYS[2]).book
    assert (book.mandate("Q").sleeve, book.positions, account(sealed).breaks) == ("index", {"Q": 100}, ())
    assert sealed.sql("SELECT round(sum(pnl), 6) FROM attribution WHERE mandate = 'Q'") == [(1000,)]


@pytest.mark.parametrize("close", [25, 400])
def test_a_false_price_is_no_profit_sets_no_peak_and_fires_no_kill_switch(sealed, close):
    rows = quiet_rows(close).with_columns(volume=1e6, open="close", high="close", low="close")
    land(sealed, "Q", rows[:251])
    adopt(sealed, "Q", "1000,80,2011-03-01")
    land(sealed, "Q", rows)
    book = trade(sealed, DAYS[1]).book
    assert (book.halted, book.equity, book.peak) == (False, *[pytest.approx(200_000, abs=10)] * 2)
    assert "`data.trusted`" in asset_checks.fresh_data(sealed.workspace)[0]


def test_a_dividend_is_paid_though_its_bars_are_late_twice(sealed):
    rows = quiet_rows(100, 100, 100).with_columns(dividend=np.where(np.arange(254) == 251, 1.0, 0.0))
    land(sealed, "Q", rows[:251], basis="split")
    adopt(sealed, "Q")
    for day, landed in {1: 251, 2: 252, 3: 254}.items():
        land(sealed, "Q", rows[:landed], basis="split")
        trade(sealed, DAYS[day])
    assert sealed.sql("SELECT sum(income) FROM attribution WHERE mandate = 'Q'") == [(100,)]


def test_a_date_that_today_has_shown_cannot_be_taken_back(sealed):
    direct.set_date(sealed, "latest")
    adopt(sealed, "SYN", "1,10,2011-03-01")
    later, index = sessions_after(DATES[-1], 2), planted_rows(0.0, 1)["close"][-20:].to_numpy()
    land(sealed, "IDX", bar_rows([*DATES[-20:], *later], np.append(index, index[-2:]), np.random.default_rng(0)))
    assert "sessions old" in sealed.run("today").out
    with pytest.raises(RefusedError, match="never moves back"):
        direct.set_date(sealed, later[0])


def test_a_new_plan_does_not_spend_the_room_that_a_filled_purchase_has_taken(sealed):
    """The cluster has room for two names. A third, planned beside them, would be given a third of it."""
    add_settings(sealed, "[sizing]\nname_cap_r = 1.0\ncluster_cap_r = 2.0")
    for symbol in "QRS":
        land(sealed, symbol, quiet_rows())
    for name, symbols in {"cycle": '["Q", "R"]', "later": '["S"]'}.items():
        sealed.add_strategy(name, SOURCE.replace('["SYN"]', symbols).replace('name="cycle"', f'name="{name}"'))
    sealed.run("incubate", "cycle")
    first = {ticket.order.client_id: ticket.order for ticket in trade(sealed).tickets}
    assert sum(order.quantity * order.limit for order in first.values()) == pytest.approx(10_000, abs=0.01)
    sealed.run("incubate", "later")

    def too_late(broker, client_id):
        return OrderReport(client_id, "done", first[client_id].quantity, first[client_id].limit)

    with mock.patch.object(Simulator, "cancel", too_late):
        found = trade(sealed)
    assert orders_of(found) == [("buy", "Q", "done"), ("buy", "R", "done")]
    assert [line.why[:29] for line in found.lines if line.symbol == "S"] == ["No order until the next close"]


def test_a_retired_strategy_is_sold_and_watched_until_then(passed):
    mandate = deploy(passed)
    trade(passed, DAYS[ENTRY])
    assert trade(passed, DAYS[ENTRY + 1]).book.positions
    assert "the owner retired it" in passed.run("retire", mandate[:7]).out
    assert passed.events("watch_ended") == []
    assert trade(passed, DAYS[ENTRY + 2]).book.positions == {}
    assert [row["through"] for row in passed.events("watch_ended")] == [str(DAYS[ENTRY + 2])]
    assert passed.status()["deployed"] == []
    assert "Nothing is trading as" in passed.refused("retire", mandate)


def test_a_purchase_after_a_loss_warns_of_the_wash_sale(passed):
    add_settings(passed, "[trading]\nstarting_cash = 50000")
    deploy(passed)
    overrides.halt(passed.workspace, "Not yet.")
    direct.set_date(passed, DAYS[ENTRY])
    adopt(passed, "SYN", "1,9999999,2011-03-01", "--sleeve", "satellite")
    trade(passed)
    trade(passed, DAYS[ENTRY + 1])
    overrides.resume(passed.workspace, None)
    assert "Buying SYN would be a wash sale" in passed.run("daily", "--dry-run").out


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["adopt", "NOPE", "--lot", "1,1,2011-01-03"], 1, "NOPE has no bars"),
        (["adopt", "SYN", "--lot", "1,1,2013-01-03"], 1, "has not come yet"),
        (["adopt", "SYN", "--lot", "-1,1,2011-01-03"], 2, "is not a lot"),
        (["adopt", "SYN", "--lot", "nan,1,2011-01-03"], 2, "is not a lot"),
        (["adopt", "SYN", "--lot", "1,1,0211-01-03"], 2, "in the year 211"),
        (["adopt", "VIX", "--lot", "1,1,2011-01-03"], 1, "has no shares"),
        (["incubate", "t00000"], 1, "No trial has the id"),
        (["halt"], 1, "there is no account"),
        (["daily", "--replay"], 2, "how far to replay"),
    ],
)
def test_a_mistake_is_named_and_opens_no_account(sealed, arguments, code, message):
    result = sealed.attempt(*arguments)
    assert (result.code, sealed.sql("FROM desks")) == (code, [])
    assert message in result.err


def test_a_reversed_edge_trips_the_drift_check_and_revised_bars_the_signal_check(passed):
    mandate, entry = deploy(passed), ENTRY + FIRST
    trade(passed, DAYS[ENTRY])
    trade(passed, DAYS[ENTRY + 1], daily.STEPS)
    assert asset_checks.within_bands(passed.state) == asset_checks.signals_match(passed.state) == []
    falling = SYN["close"].to_numpy().copy()
    falling[entry - 1 :] = falling[entry - 2] * 0.9 * 0.99 ** np.arange(len(falling) - entry + 1)
    rows = bar_rows(DATES, falling, np.random.default_rng(0))[: entry + 200]
    importing.import_series(passed.workspace, [Series("SYN", "bars", "total", "revised.csv", rows)], revise=True)
    trade(passed, DAYS[ENTRY + 150], [daily.settlement, daily.drift])
    assert f"[{mandate}] has drifted" in asset_checks.within_bands(passed.state)[0]
    assert "is not the backtest's" in asset_checks.signals_match(passed.state)[0]
