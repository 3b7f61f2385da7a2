"""The unpinned evening: the schedule's tick, and the downloads that come before the round."""

import json
from datetime import date

import dagster as dg
import pytest

from rdco_assets.data.vendors import yahoo
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.schedules import daily_schedule
from rdco_assets.workflows.data.fetching import sources
from rdco_assets.workflows.trading import asset_checks, daily
from rdco_assets.workflows.trading.lateness import lateness
from rdco_assets_tests.data.vendors.services import SPLIT_DAY, Server, Time, Yahoo, stock
from rdco_assets_tests.execution.fake_alpaca import FakeAlpaca
from rdco_assets_tests.support import User
from rdco_assets_tests.workflows.trading.days import account, orders_of, trade

EVE = date(2024, 6, 7)


@pytest.fixture
def evening(tmp_path, monkeypatch):
    """A workspace whose vendors and broker are all on loopback, the clock, and the paper account."""
    user, time = User(tmp_path / "workspace"), Time(EVE)
    user.run("init", user.root)
    monkeypatch.setattr(sources, "Clock", lambda: time.clock)
    monkeypatch.setattr(yahoo, "history", Yahoo(time))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server() as server, FakeAlpaca(today=EVE) as fake:
        for name, value in fake.environment.items():
            monkeypatch.setenv(name, value)
        lines = ["[surfaces.main]", 'symbols = ["SPY"]', "[trading]", f'alpaca_url = "{fake.url}"']
        lines += ["[fetch]", 'schedule = "on"', "[fetch.addresses]"]
        lines += [f"{name} = {json.dumps(address)}" for name, address in server.addresses.items()]
        (user.root / "rdco.toml").write_text("\n".join(lines))
        daily.refresh(user.state, print)
        yield user, time, fake


def tick(user, day):
    resources = {"workspace": WorkspaceResource(root=str(user.root))}
    return daily_schedule(dg.build_schedule_context(scheduled_execution_time=Time(day).now, resources=resources))


def test_the_schedule_downloads_and_trades_once_something_is_held(evening):
    user, _, _ = evening
    assert isinstance(tick(user, EVE), dg.SkipReason)
    user.run("adopt", "SPY", "--lot", "1,700,2024-01-02")
    assert tick(user, date(2024, 7, 3)).run_config["ops"]["landed_bars"]["config"]["live"]


def test_a_split_in_the_nights_download_is_no_loss(evening):
    user, time, _ = evening
    user.run("adopt", "SPY", "--lot", "10,700,2024-01-02")
    time.now = Time(SPLIT_DAY).now
    daily.refresh(user.state, print)
    assert trade(user).book.positions == {"SPY": 40}
    eve, after = stock(SPLIT_DAY)["raw"].iloc[-2:]
    assert user.sql("SELECT pnl FROM attribution WHERE mandate = 'SPY'") == [(pytest.approx(40 * after - 10 * eve),)]
    assert "sessions ago" in lateness(user.state.as_of, user.state.holdout.pin)


def test_alpacas_own_bar_is_fetched_to_price_its_order(evening):
    user, time, fake = evening
    time.now, fake.today = Time(day := date(2024, 6, 27)).now, day
    daily.refresh(user.state, print)
    fake.hold("SPY", 10)
    user.run("adopt", "SPY", "--lot", "10,100,2024-01-02", "--broker", "alpaca")
    assert "never prices an Alpaca order" in user.run("retire", "SPY").out
    daily.refresh(user.state, print)
    assert (orders_of(trade(user)), asset_checks.fresh_data(user.workspace)) == ([("sell", "SPY", "open")], [])
    assert account(user).tickets[0].order.limit == pytest.approx(0.95 * stock(day)["raw"].iloc[-1], abs=0.01)
