from datetime import date

import exchange_calendars

from rdco_assets.data.calendar import sessions, sessions_after


def test_sessions_match_the_library():
    calendar = exchange_calendars.get_calendar("XNYS", start="1990-01-02", end="2030-12-31")
    assert sessions(date(1990, 1, 2), date(2030, 12, 31)) == [day.date() for day in calendar.sessions]


def test_holidays_before_1970_are_closed():
    assert sessions(date(1962, 7, 3), date(1962, 7, 5)) == [date(1962, 7, 3), date(1962, 7, 5)]


def test_an_empty_range_has_no_sessions():
    assert sessions(date(2024, 1, 6), date(2024, 1, 7)) == []
    assert sessions(date(2024, 1, 9), date(2024, 1, 2)) == []


def test_sessions_after_start_from_any_day():
    assert sessions_after(date(2001, 9, 10), 2) == [date(2001, 9, 17), date(2001, 9, 18)]
    assert sessions_after(date(2024, 1, 13), 1) == [date(2024, 1, 16)]
    assert sessions_after(date(2024, 1, 13), 0) == []


def test_weekdays_stand_in_outside_the_calendar():
    assert len(sessions(date(1800, 3, 1), date(1800, 3, 14))) == 10
    assert sessions_after(date(2400, 3, 3), 1) == [date(2400, 3, 6)]
