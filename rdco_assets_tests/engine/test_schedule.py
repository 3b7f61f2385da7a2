from dataclasses import replace

import numpy as np

from rdco_assets.engine.schedule import decision_days, schedule_of
from rdco_assets_tests.engine.markets import tape_of

# Friday, then Tuesday after New Year's Day, Friday, Monday, and a Wednesday and Thursday across a month's end.
DATES = np.array(["2023-12-29", "2024-01-02", "2024-01-05", "2024-01-08", "2024-01-31", "2024-02-01"], "datetime64[D]")
TAPE = replace(tape_of([1] * 6), dates=DATES)


def test_decision_days_follow_the_calendar_through_holidays():
    assert decision_days(TAPE, "daily").all()
    assert decision_days(TAPE, "weekly").tolist() == [True, True, False, True, True, False]
    assert decision_days(TAPE, "monthly").tolist() == [True, True, False, False, False, True]


def test_a_caller_may_change_the_days_it_is_given():
    decision_days(TAPE, "daily")[:] = False
    assert decision_days(TAPE, "daily").all()


def test_a_gap_is_not_the_end_of_a_symbol():
    tape = tape_of([[1, 1, np.nan], [np.nan, 1, np.nan], [1, np.nan, np.nan]])
    assert schedule_of(tape).last_bars.tolist() == [2, 1, -1]


def test_month_end_decides_at_the_last_scheduled_close_or_else_at_the_next_bar():
    # 29 March 2024 is Good Friday, and the bar of 30 April is missing.
    dates = ["03-26", "03-27", "03-28", "04-01", "04-29", "05-01", "05-02", "05-31"]
    dates = np.array([f"2024-{day}" for day in dates], "datetime64[D]")
    expected = [True, False, True, False, False, True, False, True]
    for bars in range(1, len(dates) + 1):
        tape = replace(tape_of([1.0] * bars), dates=dates[:bars])
        assert decision_days(tape, "month-end").tolist() == expected[:bars]
