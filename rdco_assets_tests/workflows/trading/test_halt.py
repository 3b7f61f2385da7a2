"""A halt acts whatever else is running, and that work neither fails nor undoes it."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from unittest import mock
from zipfile import ZipFile

import pytest

from rdco_assets.execution.alpaca import AlpacaBroker
from rdco_assets.storage import locks
from rdco_assets.workflows.research import sweeping
from rdco_assets.workflows.state import locked_state
from rdco_assets.workflows.trading import daily, overrides
from rdco_assets.workflows.trading.signals import SignalRunner
from rdco_assets.workflows.views import sql
from rdco_assets_tests import direct
from rdco_assets_tests.support import TREND, User
from rdco_assets_tests.workflows.trading.days import DAYS, ENTRY, account, add_settings, bar, land, quiet_rows, trade
from rdco_assets_tests.workflows.trading.test_alpaca_loop import at_entry, fake  # noqa: F401


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(locks, "LOCK_WAIT_SECONDS", 20)


@pytest.fixture
def alpaca(fake):  # noqa: F811
    return fake


@pytest.fixture
def holding(passed, alpaca):
    """A mandate whose purchase has filled at Alpaca."""
    at_entry(passed, alpaca)
    trade(passed)
    alpaca.run_session({"SYN": bar(DAYS[ENTRY + 1])[3]}, day=DAYS[ENTRY + 1])
    assert trade(passed, DAYS[ENTRY + 1]).book.positions
    return passed


@contextmanager
def meanwhile(owner, name, act):
    """Holds the first call of a function until `act` has ended in another thread, which shares no lock."""
    original, results, begun = getattr(owner, name), [], []

    def held(*arguments, **options):
        if not begun:
            begun.append(True)
            with ThreadPoolExecutor() as pool:
                results.append(pool.submit(act).result())
        return original(*arguments, **options)

    with mock.patch.object(owner, name, held):
        yield results
    assert len(results) == 1


def assert_selling(user, alpaca):
    assert account(user).book.halted
    assert [(order["side"], float(order["qty"])) for order in alpaca.open_orders] == [
        ("sell", float(alpaca.positions["SYN"]))
    ]
    assert len(user.events("halted")) == 1
    user.run("ledger", "verify")


@pytest.mark.slow
@pytest.mark.reported
def test_a_halt_during_a_sweep_sells_at_alpaca_and_the_sweep_goes_on(holding, alpaca):
    def halt():
        return holding.in_a_process("halt"), [order["side"] for order in alpaca.open_orders]

    holding.add_strategy("trend", TREND.replace("100]", "100, 120]"))
    with meanwhile(sweeping, "sweep", halt) as results:
        holding.run("run")
    [(result, sides)] = results
    assert (result.code, result.err, sides) == (0, "", ["sell"])
    assert holding.sql("SELECT count(*) FROM sweep_results") == [(9,)]
    assert_selling(holding, alpaca)


@pytest.mark.parametrize(
    ("owner", "name"),
    [(daily, "record_signals"), (SignalRunner, "today"), (daily, "publish_drift")],
    ids=["before settling", "while a strategy runs", "after sending"],
)
def test_a_daily_round_does_not_undo_a_halt(holding, alpaca, owner, name):
    alpaca.run_session({}, {}, DAYS[ENTRY + 2])
    with direct.without_dagster(), meanwhile(owner, name, lambda: holding.run("halt")):
        holding.run("daily", "--as-of", DAYS[ENTRY + 2])
    assert_selling(holding, alpaca)
    assert holding.sql("SELECT max(n) FROM (SELECT count(*) AS n FROM attribution GROUP BY date, mandate)") == [(1,)]


def test_orders_stop_going_out_as_soon_as_a_halt_waits(passed, alpaca):
    at_entry(passed, alpaca)
    halts = []

    def start_a_halt():
        halts.append(pool.submit(overrides.halt, passed.workspace, "Now."))
        while not passed.workspace.halt_is_waiting():
            assert not halts[0].done()

    with ThreadPoolExecutor() as pool, meanwhile(AlpacaBroker, "require_session_after", start_a_halt):
        trade(passed)
    assert (halts[0].result(), alpaca.orders) == (["alpaca"], [])
    assert trade(passed).tickets == ()


def test_a_halt_does_not_run_the_code_of_what_it_sells(holding, alpaca):
    with mock.patch.object(SignalRunner, "backtest_weights", side_effect=AssertionError):
        holding.run("halt")
    assert_selling(holding, alpaca)


def test_a_halt_waits_for_neither_a_query_nor_a_backup(holding, alpaca, tmp_path):
    with meanwhile(ZipFile, "write", lambda: holding.run("halt")):
        holding.run("backup", tmp_path / "backup.zip")
    assert_selling(holding, alpaca)
    restored = User(tmp_path / "restored")
    restored.run("restore", tmp_path / "backup.zip", restored.root)
    assert account(restored).book.halted

    with meanwhile(sql, "Rows", lambda: holding.run("halt")):
        assert holding.run("sql", "SELECT count(*) AS n FROM desks").out == "n\n1\n"


def test_a_halt_neither_voids_a_proposal_nor_changes_the_policy_of_other_work(sealed, inbox):
    land(sealed, "SAT", quiet_rows())
    sealed.run("adopt", "SAT", "--lot", "10,80,2011-03-01", "--sleeve", "satellite")
    head = sealed.state.history.head
    add_settings(sealed, "[holdout]\nmax_queries = 1")
    sealed.run("halt")
    assert any("was halted" in alert for alert in inbox.received)
    with locked_state(sealed.workspace, head):
        assert sealed.events("policy_amended") == []
    direct.set_date(sealed, DAYS[1])
    assert sealed.state.history.has_changed_since(head)


def test_a_command_that_waits_says_what_for_and_then_goes_on(sealed):
    taken, told = Event(), Event()

    def hold():
        with mock.patch("sys.argv", ["/bin/rdco", "run", "--only", "trend"]), sealed.workspace.lock():
            taken.set()
            assert told.wait(60)

    with ThreadPoolExecutor() as pool:
        pool.submit(hold)
        assert taken.wait(60)
        waiting = sealed.spawn("ledger", "declare", 5, "--yes")
        first_line = waiting.stderr.readline()
        told.set()
    assert first_line == f"Waiting for `rdco run --only trend` (process {os.getpid()}), which is using the workspace.\n"
    assert "N is now 5" in waiting.communicate(timeout=60)[0]
