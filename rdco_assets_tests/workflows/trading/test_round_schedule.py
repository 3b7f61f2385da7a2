"""When a try of the unattended round is due, and when it waits."""

from datetime import date, datetime

import pytest

from rdco_assets.data.calendar import NEW_YORK
from rdco_assets.execution.reconciliation import Break
from rdco_assets.workflows.trading import round_schedule
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import DATES, User, planted_rows
from rdco_assets_tests.workflows.trading.days import account, land

# The session after the eve is a half day, and the next is after a holiday.
EVE, HALF_DAY, FRIDAY = date(2024, 7, 2), date(2024, 7, 3), date(2024, 7, 5)
ROWS = planted_rows(0.0, 1, [day for day in DATES if day.year == 2024])


def arrive(user, day, *symbols):
    for symbol in symbols:
        land(user, symbol, ROWS.filter(ROWS["date"] <= day))


def july(day, hour, minute=0):
    return datetime(2024, 7, day, hour, minute, tzinfo=NEW_YORK)


def attempt(user, now, **state_of_account):
    if round_schedule.reason_to_skip(user.workspace, now):
        return "skips"
    if round_schedule.start_try(user.state, now, ()):
        return "waits"
    round_schedule.end_try(user.workspace, [account(user).but(**state_of_account)])
    return "runs"


@pytest.fixture(scope="module")
def holding_original(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("holding") / "workspace")
    user.run("init", user.root)
    arrive(user, EVE, "SPY", "Q")
    user.run("adopt", "Q", "--lot", "1,50,2024-01-02")
    return user


@pytest.fixture
def user(holding_original, tmp_path):
    return copy_of(holding_original, tmp_path)


def test_a_held_symbol_is_awaited_through_a_holiday_and_the_round_then_runs_once(user):
    arrive(user, HALF_DAY, "SPY")
    times = [july(3, 13, 30), july(3, 20), july(3, 20, 30), july(4, 9)]
    assert [attempt(user, now) for now in times] == ["skips", "skips", "waits", "waits"]
    arrive(user, HALF_DAY, "Q")
    assert [attempt(user, now) for now in (july(4, 9, 30), july(4, 10), july(5, 9))] == ["runs", "skips", "skips"]


def test_a_symbol_that_has_stopped_holds_up_one_night_and_no_more(user):
    arrive(user, HALF_DAY, "SPY")
    assert [attempt(user, now) for now in (july(5, 8, 30), july(5, 9), july(5, 9, 30))] == ["waits", "runs", "skips"]
    arrive(user, FRIDAY, "SPY")
    assert [attempt(user, now) for now in (july(5, 20, 30), july(5, 21))] == ["runs", "waits"]
    arrive(user, date(2024, 7, 11), "SPY")
    assert [attempt(user, now) for now in (july(11, 20, 30), july(11, 21))] == ["runs", "skips"]


def test_a_benchmark_that_never_comes_is_one_alert_at_the_last_try(user, inbox):
    assert (attempt(user, july(5, 8, 30)), inbox.take()) == ("waits", [])
    assert [attempt(user, now) for now in (july(5, 9), july(5, 23), july(8, 9))] == ["runs", "waits", "runs"]
    [alert] = inbox.take()
    assert "SPY's bars end on 2024-07-02" in alert


def test_a_round_that_was_killed_or_whose_broker_failed_is_repeated(user):
    arrive(user, HALF_DAY, "SPY", "Q")
    assert round_schedule.start_try(user.state, july(3, 20, 30), ()) is None
    assert attempt(user, july(3, 21), trouble="It is down.") == "runs"
    assert attempt(user, july(3, 21, 30), breaks=(Break("cash", None, 9, 7, "A fee is not listed yet."),)) == "runs"
    assert [attempt(user, now) for now in (july(3, 22), july(3, 22, 30))] == ["runs", "skips"]


def test_a_pinned_date_waits_for_nothing_and_cannot_be_given_with_the_flag(user):
    with user.workspace.lock():
        user.state.move_clock(EVE)
    assert [attempt(user, now) for now in (july(3, 20, 30), july(3, 21))] == ["runs", "skips"]
    assert user.attempt("daily", "--if-due", "--as-of", "latest").code == 2
