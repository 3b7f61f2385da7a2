"""Unattended nights, with the vendors and the paper account on loopback."""

import json
from contextlib import contextmanager
from datetime import datetime, time, timedelta

import dagster as dg
import numpy as np
import pandas as pd
import pytest
from yfinance.data import YfData

from rdco_assets.data.calendar import NEW_YORK
from rdco_assets.execution.reconciliation import CASH_TOLERANCE
from rdco_assets.pipeline import launch
from rdco_assets.pipeline.checks import check_outcomes
from rdco_assets.pipeline.graph import build_definitions
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.schedules import daily_schedule
from rdco_assets.workflows.alerts import announcing
from rdco_assets.workflows.alerts.outbox import CheckOutcome
from rdco_assets.workflows.data.asset_checks import fetch_succeeded
from rdco_assets.workflows.data.fetching import sources
from rdco_assets.workflows.trading import daily, deploying, lateness
from rdco_assets.workflows.trading.asset_checks import fresh_data, reconciliation
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.data.vendors.services import Answer, Server, Time, send_yfinance_to, yahoo_chart
from rdco_assets_tests.execution.fake_alpaca import FakeAlpaca
from rdco_assets_tests.support import DATES, SEAL_DATE, imported_workspace, planted_rows, strategy_source
from rdco_assets_tests.workflows.trading.days import DAYS, ENTRY, SYN, land, passed_id

pytestmark = [pytest.mark.slow, pytest.mark.reported]

CALM_TREND = strategy_source(
    "trend",
    """
    rising = indicators.equal_slots(market, indicators.trailing_return(market, self.lookback) > 0)
    return rising.mul(market.feature("vix") < 20, axis="index")
    """,
    fields="lookback: int = 63",
    grid={"lookback": [42, 50, 56, 63, 70, 77, 84, 100]},
    extra='required_features = ["vix"]',
)
EVE, *WEEK = DAYS[ENTRY : ENTRY + 6]
PAST = DATES[: DATES.index(EVE) + 1]
# It turns the strategy off and on again each day.
VIX = dict.fromkeys(PAST, 15.0) | dict(zip(WEEK, [15.0, 30.0, 15.0, 30.0, 15.0], strict=True))
ROWS = {"SYN": SYN[: len(PAST)], "IDX": planted_rows(0.0, 1, PAST), "Q": planted_rows(0.0, 2, PAST)}
CLOSES = {
    symbol: pd.Series([*rows["close"], *rows["close"][-1] * 1.002 ** np.arange(1, 6)], pd.DatetimeIndex(PAST + WEEK))
    for symbol, rows in ROWS.items()
}


def at(day, hour, minute=0):
    return datetime.combine(day, time(hour, minute), NEW_YORK)


def vix_file(through):
    rows = (f"{day:%m/%d/%Y},9,9,9,{level}\n" for day, level in VIX.items() if day <= through)
    return "DATE,OPEN,HIGH,LOW,CLOSE\n" + "".join(rows)


class Services:
    """`arrivals` has, by series, when the newest session's row comes. Until then Yahoo's has a null close."""

    def __init__(self, user, server, fake):
        self.user, self.fake, self.time, self.arrivals = user, fake, Time(EVE), {}
        server.answer = self.answer

    def has(self, name):
        return self.time.now >= self.arrivals.get(name, self.time.now)

    def answer(self, request):
        day = self.fake.today
        if request.path.endswith("VIX_History.csv"):
            return Answer(vix_file(day if self.has("^VIX") else day - timedelta(days=1)))
        symbol = request.query.get("symbols") or request.path.split("/")[-1]
        close = CLOSES[symbol].loc[: str(day)].iloc[-30:].copy()
        if "symbols" in request.query:
            known = close if self.has(f"{symbol} at Alpaca") else close.iloc[:-1]
            bars = [{"t": at(on, 0).isoformat(), "v": 1000} | dict.fromkeys("ohlc", c) for on, c in known.items()]
            return Answer({"bars": {symbol: bars}, "next_page_token": None})
        if not self.has(symbol):
            close.iloc[-1] = np.nan
        return yahoo_chart(pd.DataFrame({"close": close, "adjusted": close, "raw": close, "cash": 0.0, "split": 1.0}))

    def session(self, day):
        before, close = CLOSES["SYN"].loc[: str(day)].iloc[-2:]
        self.fake.run_session({"SYN": (before, 1.01 * close, 0.99 * before, close)}, day=day)

    def from_cron(self):
        self.user.run("daily", "--if-due")

    def from_dagster(self):
        resources = {"workspace": WorkspaceResource(root=str(self.user.root))}
        tick = daily_schedule(dg.build_schedule_context(scheduled_execution_time=self.time.now, resources=resources))
        if isinstance(tick, dg.RunRequest):
            job, instance = (
                build_definitions(self.user.root).resolve_job_def("daily_job"),
                dg.DagsterInstance.ephemeral(),
            )
            run = job.execute_in_process(tick.run_config, instance)
            announcing.announce_checks(self.user.workspace, check_outcomes(instance, run.run_id))  # As the sensor does.

    def orders_sent(self, tick, *times):
        """A tick at each time. Returns the time of each order that the paper account then took."""
        sent = []
        for now in times:
            self.time.now, before = now, self.fake.accepted
            YfData.cache_get.cache_clear()  # Each tick is a new process.
            tick()
            sent += [now] * (self.fake.accepted - before)
        return sent


@contextmanager
def on_loopback(user):
    """The paper account is the same one each time, as it was before its first order."""
    with Server() as server, FakeAlpaca(1_000_000, EVE) as fake, pytest.MonkeyPatch.context() as patch:
        fake.account_id, fake.activities[0]["id"] = "the same", "the first deposit"
        services = Services(user, server, fake)
        for module in (sources, daily, lateness, announcing):
            patch.setattr(module, "Clock", lambda: services.time.clock)
        for name, value in fake.environment.items():
            patch.setenv(name, value)
        patch.setattr(launch, "run_daily", run_daily_without_dagster)
        send_yfinance_to(server, patch)
        lines = ["[trading]", 'broker = "alpaca"', f'alpaca_url = "{fake.url}"', "[sizing]", "r_dollars = 100000.0"]
        lines += ["[fetch]", 'schedule = "on"', "rates = false", "[fetch.addresses]"]
        user.configure(more="\n".join(lines + [f"{name} = {json.dumps(to)}" for name, to in server.addresses.items()]))
        yield services


def run_daily_without_dagster(state):
    direct.Jobs().run_daily(state)
    found = {check.__name__: check(state.workspace) for check in (fetch_succeeded, fresh_data, reconciliation)}
    now = datetime.now(NEW_YORK).timestamp()
    outcomes = [CheckOutcome(name, not faults, " ".join(faults), now) for name, faults in found.items()]
    announcing.announce_checks(state.workspace, outcomes)
    return []


@pytest.fixture(scope="module")
def deployed_original(tmp_path_factory):
    """The strategy is deployed at Alpaca, and the simulator holds Q, whose bars only Yahoo has."""
    folder = tmp_path_factory.mktemp("week")
    user = imported_workspace(folder, ROWS["SYN"])
    user.add_strategy("trend", CALM_TREND)
    (folder / "VIX_History.csv").write_text(vix_file(EVE))
    user.run("import", folder / "VIX_History.csv", "--kind", "vix", "--date-order", "mdy")
    land(user, "Q", ROWS["Q"])
    direct.seal(user, SEAL_DATE)
    direct.run(user)
    assert direct.submit(user, direct.survivors(user)[0]) == "PASS"
    direct.set_date(user, "latest")
    with on_loopback(user):
        proposal = deploying.propose_deploy(user.workspace, passed_id(user), "follow", 100_000)
        deploying.grant_mandate(user.workspace, proposal)
        user.run("adopt", "Q", "--lot", "100,50,2011-03-01", "--broker", "simulator")
    return user


@pytest.fixture
def services(deployed_original, tmp_path, inbox):
    with on_loopback(copy_of(deployed_original, tmp_path)) as services:
        yield services


def failures(inbox):
    return [alert for alert in inbox.take() if "orders at alpaca" not in alert and ": holdout: " not in alert]


def test_a_week_with_late_vix_a_null_close_and_fees_trades_every_day_with_no_help(services, inbox):
    user, fake, fees = services.user, services.fake, 0.0
    mon, tue, wed, thu, fri = WEEK
    # What is late and when it comes, and some of the night's ticks, of which the second must send the order.
    nights = [
        ({"^VIX": at(mon, 21, 10), "Q": at(mon, 20, 38)}, [at(mon, 20, 30), at(mon, 21, 30), at(mon, 22)]),
        ({"Q": at(tue, 20, 38)}, [at(tue, 20, 30), at(tue, 21), at(wed, 9)]),
        ({"SYN at Alpaca": at(wed, 20, 50)}, [at(wed, 20, 30), at(wed, 21), at(wed, 21, 30)]),
        ({"^VIX": at(fri, 8, 20)}, [at(thu, 23), at(fri, 8, 30), at(fri, 9)]),
        ({}, [at(fri, 20), at(fri, 20, 30), at(fri, 21)]),
    ]
    for day, (services.arrivals, ticks) in zip(WEEK, nights, strict=True):
        services.session(day)
        fees += fake.charge_fees()
        assert services.orders_sent(services.from_dagster if day == mon else services.from_cron, *ticks) == [ticks[1]]

    filled = [("buy", "filled"), ("sell", "filled")] * 2
    assert [(order["side"], order["status"]) for order in fake.orders] == [*filled, ("buy", "accepted")]
    assert (failures(inbox), user.sql("FROM broker_state WHERE is_break")) == ([], [])
    [(booked, profit)] = user.sql(f"SELECT sum(fees), sum(pnl) FROM attribution WHERE mandate = '{passed_id(user)}'")
    assert fees > 2 * CASH_TOLERANCE
    assert (booked, profit) == pytest.approx((fees, fake.equity - 1_000_000), abs=0.005)
    each_day = [pnl for (pnl,) in user.sql("SELECT pnl FROM attribution WHERE mandate = 'Q' ORDER BY date")]
    assert each_day == pytest.approx(list(100 * CLOSES["Q"].diff().iloc[-5:]))


def test_vix_that_never_comes_holds_up_nothing_else_and_is_one_alert_at_the_last_try(services, inbox):
    mon, tue, wed = WEEK[:3]
    services.session(mon)
    services.arrivals = {"^VIX": at(wed, 0)}
    assert (services.orders_sent(services.from_cron, at(mon, 23)), failures(inbox)) == ([], [])
    assert services.user.sql("SELECT max(date) FROM attribution") == [(mon,)]
    assert services.orders_sent(services.from_cron, at(tue, 9), at(tue, 9, 30)) == []
    [alert] = failures(inbox)
    assert "] has no signal: ^VIX ends on 20" in alert
