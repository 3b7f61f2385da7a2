"""Followed mandates through the commands and the daily round, against the engine on the same dates."""

import numpy as np
import polars as pl
import pytest

from rdco_assets.data.feed import Feed
from rdco_assets.data.synthetic import bar_rows, garch_surprises, ruled_closes
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets.strategy.evaluate import target_weights
from rdco_assets.strategy.loader import execute
from rdco_assets.workflows.trading import daily
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.execution.fake_alpaca import FakeAlpaca
from rdco_assets_tests.support import DATES, SEAL_DATE, TREND, User, planted_rows, strategy_source, write_bars
from rdco_assets_tests.workflows.trading.days import DAYS, ENTRY, account, add_settings, bar, passed_id, trade

pytestmark = pytest.mark.slow

FOLLOW = '[sizing]\nmethod = "follow"'
YEAR = DAYS[:253]
ROTATION = strategy_source(
    "rotation",
    """
    gains = indicators.trailing_return(market, self.lookback)
    return (gains.eq(gains.max(axis=1), axis=0) & (gains > 0)).astype(float)
    """,
    fields="lookback: int = 21",
    grid={"lookback": [15, 18, 21, 25]},
)


def trending_rows(seed):
    """With no rise to hold, only timing pays. Prices are in whole cents, as limits are."""
    random = np.random.default_rng(seed)
    flat = garch_surprises(len(DATES), random) - 0.08 / 252
    return bar_rows(DATES, ruled_closes(flat, np.full(len(DATES), 2 * 0.16 / 252), lookback=21).round(2), random)


ROWS = {symbol: trending_rows(seed) for seed, symbol in enumerate("ABC")}


def test_deploy_follows_by_the_setting_on_its_default_capital_and_the_capital_can_be_changed(passed):
    add_settings(passed, FOLLOW)
    direct.set_date(passed, DAYS[ENTRY])
    mandate = passed_id(passed)
    out = " ".join(passed.run("deploy", mandate, "--yes").out.split())
    [row] = passed.events("deployed")
    assert all(f" {name} " in out for name in ("judged", "followed", "managed"))
    assert f"Its capital is ${row['capital']:,.0f} of the account's $100,000. That is the most" in out
    assert (row["sizing"], "Warning" in out) == ("follow", False)
    [ticket] = trade(passed).tickets
    assert ticket.order.quantity * ticket.order.limit == pytest.approx(row["capital"], rel=1e-3)

    assert "is free" in passed.refused("capital", mandate, "100001")
    assert "the cap on a name binds on" in " ".join(passed.run("capital", mandate, "$12,000").out.split())
    passed.run("capital", mandate, "2000")
    changes = [(change["previous"], change["capital"]) for change in passed.events("capital_changed")]
    assert changes == [(row["capital"], 12_000), (12_000, 2000)]
    [ticket] = trade(passed).tickets
    assert ticket.order.quantity * ticket.order.limit == pytest.approx(2000, rel=1e-3)
    assert passed.sql("SELECT sizing, capital FROM deployments") == [("follow", 2000)]
    assert "$2,000" in passed.run("today").out
    passed.run("ledger", "verify")


def test_without_the_setting_it_is_managed_and_a_loss_of_half_the_edge_is_warned_of(passed):
    add_settings(passed, "[sizing]\nstop_atrs = 0.1\nwidest_stop_atrs = 0.1\ncool_off_days = 200")
    out = " ".join(passed.run("deploy", passed_id(passed), "--yes").out.split())
    assert "Warning: managed, it keeps less than half of its judged edge" in out
    assert "`--sizing follow` keeps" in out
    assert passed.sql("SELECT sizing, capital FROM deployments") == [("managed", None)]


def test_what_cannot_be_promised_is_refused(passed):
    first, second = direct.survivors(passed)[:2]
    for amount in ("0", "-5", "nan", "1e9", "ten", "1,00"):
        assert passed.attempt("incubate", first, "--capital", amount).code == 2
    passed.run("incubate", first, "--sizing", "follow", "--capital", "95000")
    assert f"$95,000 is promised to {passed_id(passed)}" in passed.refused("incubate", second, "--capital", "6000")
    passed.run("adopt", "IDX", "--lot", "1,50,2011-03-01")
    assert "Only a strategy has capital" in passed.refused("capital", "IDX", "500")
    assert len(passed.events("incubated")) == 1


def test_the_capitals_shown_add_up_to_the_account_as_soon_as_one_is_changed(passed):
    first, second = direct.survivors(passed)[:2]
    passed.run("incubate", first, "--sizing", "follow", "--capital", "30000")
    assert "will have $70,000." in " ".join(passed.run("incubate", second, "--sizing", "managed").out.split())
    trade(passed, DAYS[1])
    passed.run("capital", first, "50000")
    rest = round(account(passed).book.equity - 50_000, 2)
    exported = pl.read_csv(passed.run("attribution").out.encode())
    assert sorted(exported["capital"].drop_nulls()) == sorted([50_000, rest])
    assert f"${rest:,.2f}" in passed.run("today").out


@pytest.fixture(scope="module")
def rotating_original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rotating")
    user = User(folder / "workspace")
    user.run("init", user.root, "--benchmark", "IDX", "--symbols", "A")
    lifted = "\nr_dollars = 1e6\nvolatility_target = 1.0\nheat_cap = 1.0\nkill_drawdown = 1.0"
    user.configure(("rotation", "trend"), tuple(ROWS), FOLLOW + lifted)
    user.add_strategy("rotation", ROTATION)
    user.add_strategy("trend", TREND)
    user.run("import", write_bars(folder / "bars.parquet", **ROWS, IDX=planted_rows(0.0, 1)))
    direct.seal(user, SEAL_DATE)
    direct.run(user)
    [(best,)] = user.sql("SELECT trial_id FROM survivors WHERE strategy = 'rotation' ORDER BY dsr DESC LIMIT 1")
    assert direct.submit(user, best) == "PASS"
    return user


@pytest.fixture
def rotating(rotating_original, tmp_path):
    """A rotation among three symbols has passed, and no limit can bind."""
    return copy_of(rotating_original, tmp_path)


def judged(source, row, engine, cash_pct):
    """The engine's returns over `YEAR`, and the weights at its closes."""
    surface = Feed.of(ROWS, YEAR[-1], "A", cash_pct).surface(tuple(ROWS), 252).scored_from(YEAR[1])
    weights = target_weights(execute(source).cell(row["candidate"]["params"]), surface.market)
    return simulate(surface.tape, weights, "daily", engine, surface.start).returns, weights[surface.start - 1 :]


def traded(user, row):
    query = f"SELECT pnl / capital FROM attribution WHERE mandate = '{row['mandate']}' ORDER BY date"
    return np.array(user.sql(query)).ravel()


@pytest.mark.xdist_group("rotating")
def test_a_replayed_year_of_two_mandates_in_the_same_symbols_follows_the_engine(rotating):
    [(other,)] = rotating.sql("SELECT min(trial_id) FROM gate_results WHERE strategy = 'trend'")
    rotating.run("deploy", passed_id(rotating), "--capital", "60000", "--yes")
    rotating.run("incubate", other)
    rotating.run("daily", "--replay", "--as-of", YEAR[-1])

    exported = pl.read_csv(rotating.run("attribution").out.encode())
    for source, kind in ((ROTATION, "deployed"), (TREND, "incubated")):
        [row] = rotating.events(kind)
        expected, weights = judged(source, row, EngineSettings(), rotating.workspace.config.data.cash_rate_percent)
        returns = traded(rotating, row)
        assert np.count_nonzero(np.diff(weights, axis=0)) > 10
        assert np.std(returns - expected) < 0.03 * np.std(expected)
        shown = exported.filter(mandate=row["mandate"])["return_on_capital"].item()
        assert shown == pytest.approx(np.prod(1 + expected) - 1, abs=0.003)
    assert rotating.sql("SELECT count(*), bool_and(signal_matches) FROM drift") == [(2 * 252, True)]
    assert account(rotating).breaks == ()


@pytest.mark.xdist_group("rotating")
def test_a_year_at_alpaca_follows_the_engine_through_partial_fills_and_refusals(rotating, monkeypatch):
    random, met = np.random.default_rng(0), set()
    with FakeAlpaca(today=YEAR[0]) as fake:
        for name, value in fake.environment.items():
            monkeypatch.setenv(name, value)
        add_settings(rotating, f'[trading]\nbroker = "alpaca"\nalpaca_url = "{fake.url}"\nretry_wait_seconds = 0.0')
        rotating.run("deploy", passed_id(rotating), "--yes")
        [row] = rotating.events("deployed")
        expected, _ = judged(ROTATION, row, EngineSettings(cost_bps=0), 0.0)
        undisturbed, found = [], None
        for day in YEAR:
            if day > YEAR[0]:
                partial = {order["symbol"]: 0.6 for order in fake.open_orders if random.random() < 0.15}
                fake.run_session({symbol: bar(day, rows) for symbol, rows in ROWS.items()}, partial, day)
                undisturbed.append(not partial and all(ticket.state == "open" for ticket in found.tickets))
                met |= {"partial"} if partial else set()
            fake.unlisted = {symbol for symbol in ROWS if random.random() < 0.1}
            found = trade(rotating, day)
            assert (found.trouble, found.breaks) == (None, ())
            assert found.book.positions == {symbol: float(held) for symbol, held in fake.positions.items()}
            met |= {f"{ticket.state} {ticket.order.side}" for ticket in found.tickets}
        daily.run_steps(rotating.state, [daily.drift])

    assert met >= {"partial", "rejected buy", "rejected sell", "done buy"}  # The last was withheld.
    returns = traded(rotating, row)
    # A fault costs the session that it falls on. In the next, the mandate is back with the engine.
    assert returns[undisturbed] == pytest.approx(expected[undisturbed], abs=1e-4)
    assert np.prod(1 + returns) == pytest.approx(fake.equity / 100_000)
    assert rotating.sql("SELECT count(*), bool_and(signal_matches) FROM drift") == [(252, True)]
