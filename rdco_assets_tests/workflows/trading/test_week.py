"""Unattended nights, half hour by half hour, with the vendors and the paper account on loopback."""

import json
from contextlib import ExitStack
from datetime import datetime, time, timedelta

import dagster as dg
import numpy as np
import pandas as pd
import pytest
from yfinance.data import YfData

from rdco_assets.data.calendar import NEW_YORK
from rdco_assets.pipeline.checks import check_outcomes
from rdco_assets.pipeline.graph import build_definitions
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.schedules import daily_schedule
from rdco_assets.workflows.alerts import announcing
from rdco_assets.workflows.data.fetching import sources
from rdco_assets.workflows.trading import daily, deploying
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.data.vendors.services import Answer, Server, Time, send_yfinance_to, yahoo_chart
from rdco_assets_tests.execution.fake_alpaca import FakeAlpaca
from rdco_assets_tests.support import DATES, SEAL_DATE, imported_workspace, planted_rows, strategy_source
from rdco_assets_tests.workflows.trading.days import DAYS, ENTRY, SYN, add_settings, land, passed_id

pytestmark = pytest.mark.slow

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
VIX = dict.fromkeys(PAST, 15.0) | dict(zip(WEEK, [30.0, 15.0, 30.0, 15.0, 30.0], strict=True))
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

    def orders_sent(self, launch, *times):
        """A tick at each time. Returns the time of each order that the paper account then took."""
        sent = []
        for now in times:
            self.time.now, before = now, self.fake.accepted
            YfData.cache_get.cache_clear()  # Each tick is a new process.
            launch()
            sent += [now] * (self.fake.accepted - before)
        return sent


@pytest.fixture(scope="module")
def passed_with_vix(tmp_path_factory):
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
    return user


@pytest.fixture
def services(passed_with_vix, tmp_path, monkeypatch, inbox):
    """The strategy's first purchase waits at Alpaca, and the simulator holds Q, whose bars only Yahoo has."""
    user = copy_of(passed_with_vix, tmp_path)
    with ExitStack() as stack:
        server, fake = stack.enter_context(Server()), stack.enter_context(FakeAlpaca(1_000_000, EVE))
        services = Services(user, server, fake)
        for module in (sources, daily, announcing):
            monkeypatch.setattr(module, "Clock", lambda: services.time.clock)
        for name, value in fake.environment.items():
            monkeypatch.setenv(name, value)
        send_yfinance_to(server, monkeypatch)
        lines = ["[trading]", 'broker = "alpaca"', f'alpaca_url = "{fake.url}"', "retry_wait_seconds = 0.0"]
        lines += [
            "[sizing]",
            "r_dollars = 100000.0",
            "[fetch]",
            'schedule = "on"',
            "rates = false",
            "[fetch.addresses]",
        ]
        add_settings(user, "\n".join(lines + [f"{name} = {json.dumps(to)}" for name, to in server.addresses.items()]))
        proposal = deploying.propose_deploy(user.workspace, passed_id(user), "follow", 100_000)
        deploying.grant_mandate(user.workspace, proposal)
        user.run("adopt", "Q", "--lot", "100,50,2011-03-01", "--broker", "simulator")
        daily.run_steps(user.state)
        assert [order["side"] for order in fake.open_orders] == ["buy"]
        inbox.take()
        yield services


def failures(inbox):
    return [alert for alert in inbox.take() if "orders at alpaca" not in alert]


def test_a_week_with_late_vix_a_null_close_and_fees_trades_every_day_with_no_help(services, inbox):
    user, fake, fees = services.user, services.fake, 0.0
    nights = [
        (services.from_dagster, {"^VIX": (21, 10), "Q": (20, 38)}, (21, 30)),
        (services.from_cron, {"^VIX": (21, 35)}, (22, 0)),
        (services.from_cron, {"Q": (20, 38), "IDX": (20, 38)}, (21, 0)),
        (services.from_cron, {"SYN at Alpaca": (20, 50)}, (21, 0)),
        (services.from_dagster, {}, (20, 30)),
    ]
    for day, (launch, arrivals, due) in zip(WEEK, nights, strict=True):
        services.session(day)
        fees += fake.charge_fees()
        services.arrivals = {name: at(day, *when) for name, when in arrivals.items()}
        half_hours = [at(day, 16) + timedelta(minutes=30 * count) for count in range(35)]
        assert services.orders_sent(launch, *half_hours) == [at(day, *due)]

    assert [(order["side"], order["status"]) for order in fake.orders] == [
        *[("buy", "filled"), ("sell", "filled")] * 2,
        *[("buy", "filled"), ("sell", "accepted")],
    ]
    assert (failures(inbox), user.sql("FROM broker_state WHERE is_break")) == ([], [])
    [(booked, profit)] = user.sql(f"SELECT sum(fees), sum(pnl) FROM attribution WHERE mandate = '{passed_id(user)}'")
    assert booked == pytest.approx(fees)
    assert fees > 4
    assert profit == pytest.approx(fake.equity - 1_000_000, abs=0.005)
    each_day = [pnl for (pnl,) in user.sql("SELECT pnl FROM attribution WHERE mandate = 'Q' ORDER BY date")]
    assert each_day == pytest.approx(list(100 * CLOSES["Q"].diff().iloc[-5:]))


def test_data_that_comes_in_the_night_is_no_alert_and_data_that_never_comes_is_one(services, inbox):
    first, second, third, fourth = WEEK[:4]
    services.session(first)
    services.arrivals = {"^VIX": at(second, 8, 20)}
    times = [at(first, 23), at(second, 8), at(second, 8, 30), at(second, 9)]
    assert (services.orders_sent(services.from_cron, *times), failures(inbox)) == ([at(second, 8, 30)], [])

    services.session(second)
    services.arrivals = {"^VIX": at(fourth, 0)}
    assert (services.orders_sent(services.from_cron, at(second, 23)), failures(inbox)) == ([], [])
    assert services.user.sql("SELECT max(date) FROM attribution") == [(second,)]  # The rest did not wait for it.
    assert services.orders_sent(services.from_cron, at(third, 9), at(third, 9, 30)) == []
    [alert] = failures(inbox)
    assert "^VIX is not up to date" in alert
