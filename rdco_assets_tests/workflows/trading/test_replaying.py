"""A replay against its slow twin, which is the daily round on each day in turn."""

from unittest import mock

import numpy as np
import polars as pl
import pytest

from rdco_assets.data.feed import Feed
from rdco_assets.data.series import VIX
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.storage.trading_tables import TRADING_TABLES
from rdco_assets.strategy.past_wall import SealedCell
from rdco_assets.workflows.data import importing
from rdco_assets.workflows.state import locked_state
from rdco_assets.workflows.trading import daily, overrides, replaying
from rdco_assets.workflows.trading.layouts import Layouts
from rdco_assets_tests import direct, faults
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import DATES, SEAL_DATE
from rdco_assets_tests.theses import SOURCE as THESIS
from rdco_assets_tests.workflows.data.test_universes import follow_index, index
from rdco_assets_tests.workflows.trading.days import DAYS, ENTRY, FIRST, SYN, account, deploy, land, quiet_rows, trade
from rdco_assets_tests.workflows.trading.test_halt import meanwhile

pytestmark = pytest.mark.slow

WEEKS = DAYS[ENTRY : ENTRY + 10]


@pytest.fixture(autouse=True)
def _short_stretches(monkeypatch):
    monkeypatch.setattr(replaying, "STRETCH_SESSIONS", 4)


@pytest.fixture(scope="module")
def deployed_original(passed_original, tmp_path_factory):
    user = copy_of(passed_original, tmp_path_factory.mktemp("deployed"))
    direct.set_date(user, WEEKS[0])
    deploy(user)
    return user


@pytest.fixture
def deployed(deployed_original, tmp_path):
    return copy_of(deployed_original, tmp_path)


def replay_before(user, last):
    with locked_state(user.workspace) as state:
        replaying.replay_sessions(state, last)


def replay(user, last=WEEKS[-1]):
    replay_before(user, last)
    trade(user, last, daily.STEPS)


def day_by_day(user, days=WEEKS):
    for day in days[:-1]:
        trade(user, day)
    trade(user, days[-1], daily.STEPS)


def stored(user):
    queries = [*(f"FROM {table}" for table in TRADING_TABLES), "SELECT kind, body FROM ledger ORDER BY seq"]
    with user.workspace.warehouse.read() as tables:
        return {query: tables.tuples(query) for query in queries}


def reads(user):
    return user.sql("SELECT seq, block, principal, type, scope, authorized_by FROM access_log ORDER BY seq")


def test_it_stores_what_the_rounds_would_through_a_gap_a_late_dividend_and_the_kill_switch(deployed, tmp_path):
    rows = quiet_rows(*[100.0, 101.0] * ((ENTRY + 6) // 2), 70.0, 69.0, 70.0, 71.0, 70.0, 71.0)
    paid = pl.when(pl.col("date") == WEEKS[2]).then(1.0).otherwise(0.0)
    land(deployed, "SAT", rows.with_columns(dividend=paid).filter(pl.col("date") != WEEKS[3]))
    with direct.without_dagster():
        deployed.run("adopt", "SAT", "--lot", "900,80,2011-03-01", "--sleeve", "index")
    twin = copy_of(deployed, tmp_path / "twin")
    replay(deployed)
    day_by_day(twin)
    assert (stored(deployed), reads(deployed)) == (stored(twin), reads(twin))
    assert (len(deployed.events("halted")), all(stored(deployed).values())) == (1, True)


@pytest.mark.usefixtures("without_dagster")
def test_so_it_does_for_an_index_whose_members_change_and_for_a_thesis(imported, tmp_path):
    rising = SYN.with_columns(pl.col("open", "high", "low", "close") * 1.01 ** (pl.int_range(pl.len()) - FIRST))
    land(imported, "A", SYN[FIRST - 2300 :].filter(pl.col("date") != DAYS[1]))
    land(imported, "LATE", rising[FIRST - 200 : FIRST + 20])
    importing.import_series(imported.workspace, [index((DATES[0], ["A"]), (DAYS[2], ["A", "LATE"]))])
    follow_index(imported)
    direct.seal(imported, SEAL_DATE)
    direct.run(imported)
    imported.add_strategy("cycle", THESIS)
    for name in ("trend", "cycle"):
        imported.run("incubate", name)
    twin = copy_of(imported, tmp_path / "twin")
    replay(imported, DAYS[5])
    day_by_day(twin, DAYS[:6])
    assert stored(imported) == stored(twin)
    assert {"SYN", "LATE"} <= account(imported).book.positions.keys()


def test_a_watch_ends_once_when_the_last_share_is_sold(deployed, tmp_path):
    day_by_day(deployed, WEEKS[:3])
    with direct.without_dagster():
        deployed.run("retire", "trend")
    twin = copy_of(deployed, tmp_path / "twin")
    replay(deployed, WEEKS[6])
    day_by_day(twin, WEEKS[2:7])
    assert stored(deployed) == stored(twin)
    assert len(deployed.events("watch_ended")) == 1


def test_with_no_account_it_moves_the_date_and_reads_nothing(sealed):
    before = reads(sealed)
    replay_before(sealed, DAYS[7])
    assert [row["as_of"] for row in sealed.events("clock_set")][-6:] == [str(day) for day in DAYS[1:7]]
    assert reads(sealed) == before


def test_a_strategy_sees_no_later_bar_and_each_read_is_logged_before_it(deployed):
    ends, weights = [], SealedCell.weights

    def watched(cell, market, first_bar):
        ends.append(market.dates[-1].date())
        assert deployed.sql(f"FROM access_log WHERE scope LIKE '%orders, through {ends[-1]}%'")
        return weights(cell, market, first_bar)

    with mock.patch.object(SealedCell, "weights", watched):
        replay_before(deployed, WEEKS[-1])
    assert ends == WEEKS[:-1]


def test_the_next_run_finishes_one_that_was_killed(deployed, monkeypatch):
    monkeypatch.setattr(replaying, "STRETCH_SESSIONS", 2)
    killed, finished = faults.left_by_each_kill(deployed, replay_before, deployed, WEEKS[3]), stored(deployed)
    for user in killed:
        replay_before(user, WEEKS[3])
        assert stored(user) == finished


def test_a_halt_gets_in_while_a_strategy_runs_and_is_not_undone(deployed, tmp_path):
    twin = copy_of(deployed, tmp_path / "twin")
    with meanwhile(SealedCell, "weights", lambda: overrides.halt(deployed.workspace, "Now.")):
        replay(deployed, WEEKS[2])
    overrides.halt(twin.workspace, "Now.")
    day_by_day(twin, WEEKS[:3])
    assert account(deployed).book.halted
    assert stored(deployed) == stored(twin)


@pytest.mark.parametrize("bars", [40, 55, 61, 70, 99])
def test_what_is_cut_at_a_day_is_what_would_be_laid_out_through_it(bars):
    rows, place = SYN[:100].with_columns(dividend=0.01), pl.int_range(pl.len())
    flawed = rows.with_columns(pl.when(place == 60).then(0.0).otherwise("close").alias("close"))
    flawed = flawed.with_columns(pl.when(place == 69).then(1e6).otherwise("open").alias("open"))
    series = {"IDX": rows, "A": flawed.filter(~place.is_between(50, 57)), "B": rows[30:], VIX: rows[65:]}
    day, settled = rows["date"][bars - 1], rows["date"][bars - 2]
    whole, short = (Layouts(Feed.of(series, end, "IDX", 2.0), SizingSettings()) for end in (rows["date"][-1], day))

    cut, laid = (layouts.surface(["A", "B"], day) for layouts in (whole, short))
    np.testing.assert_equal(vars(cut.market.inputs), vars(laid.market.inputs))
    assert cut.market.inputs.close.strides == laid.market.inputs.close.strides
    assert cut.market.dates.equals(laid.market.dates)
    cut, laid = (each.gauges({"A": 2.0, "B": 1.0}, {"B": rows["date"][35]}, settled, day) for each in (whole, short))
    np.testing.assert_equal([cut.days, cut.returns, cut.panels[:8]], [laid.days, laid.returns, laid.panels[:8]])
    assert cut.view(-1).quote("A").tradable == laid.view(-1).quote("A").tradable
