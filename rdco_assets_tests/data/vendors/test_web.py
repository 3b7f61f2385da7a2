import gzip
import socket
import threading
from datetime import UTC, date, datetime, timedelta
from datetime import time as time_of_day
from email.utils import format_datetime
from itertools import count

import pandas as pd
import pytest
from exchange_calendars.exchange_calendar_xnys import XNYSExchangeCalendar

from rdco_assets.data.calendar import NEW_YORK
from rdco_assets.data.vendors import web
from rdco_assets.data.vendors.errors import BadReplyError, UnavailableError
from rdco_assets.data.vendors.timing import Clock, finished_session
from rdco_assets_tests.data.vendors.services import Answer, Server


@pytest.fixture
def get(connection, server):
    server.always("fine")
    client = connection.web(per_minute=60)
    return lambda **options: client.get(server.address, **options)


def test_requests_are_spaced(get, time):
    get(), time.sleep(0.25), get(), time.sleep(5), get()
    assert time.slept == [0.25, 0.75, 5]


def test_retry_after_is_honoured_in_seconds_and_as_a_date(get, server, time):
    later = format_datetime(time.now.astimezone(UTC) + timedelta(seconds=50), usegmt=True)
    server.script = [Answer("", 429, {"Retry-After": value}) for value in (7, later, "soon")]
    assert get().body == b"fine"
    assert time.slept == [7, 43, 30]


def test_a_long_wait_is_not_waited(get, server, time):
    server.always("", 429, {"Retry-After": 3600})
    with pytest.raises(UnavailableError, match="used up"):
        get()
    assert (len(server.requests), time.slept) == (1, [])


@pytest.mark.parametrize("answer", [Answer("", 503), Answer(None), Answer("cut", 200, {"Content-Length": 99})])
def test_a_passing_fault_is_retried_and_a_lasting_one_is_reported(get, server, time, answer):
    server.script = [answer] * 7
    with pytest.raises(BadReplyError):
        get()
    assert get().body == b"fine"
    assert time.slept == [2, 10, 30, 1, 2, 10, 30]


def test_a_closed_port_is_unreachable(connection):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError, match="cannot be reached") as raised:
            connection.web(60).get(f"http://127.0.0.1:{unheard.getsockname()[1]}")
    assert (raised.value.__context__, raised.value.__cause__) == (None, None)


def test_silence_times_out(connection, server, time):
    released = threading.Event()
    server.answer = lambda request: released.wait() and Answer(None)
    try:
        with pytest.raises(BadReplyError, match="did not answer in time"):
            web.Web(connection.client, time.clock, 0.02, 60).get(server.address)
    finally:
        released.set()


def test_a_trickle_times_out(connection, server, time):
    server.always("fine")
    ticks = count()
    clock = Clock(lambda: time.now + timedelta(seconds=301 * next(ticks)), time.sleep)
    with pytest.raises(BadReplyError, match="too slowly"):
        web.Web(connection.client, clock, 30, 60).get(server.address)


def test_the_size_limit_is_on_what_a_reply_unpacks_to(get, server, monkeypatch):
    monkeypatch.setattr(web, "MAX_REPLY_MEGABYTES", 1)
    server.always(gzip.compress(b"0" * (2**20 + 1)), 200, {"Content-Encoding": "gzip"})
    with pytest.raises(BadReplyError, match="over 1 MB"):
        get()
    assert len(server.requests) == 1


def test_a_key_is_not_carried_to_another_host(get, server):
    with Server() as other:
        other.always("moved")
        server.always("", 302, {"Location": other.address})
        with pytest.raises(UnavailableError, match="another host"):
            get(headers={"APCA-API-SECRET-KEY": "secret"}, has_key=True)
        assert other.requests == []
        assert get().body == b"moved"


def test_redirects_within_a_host_are_followed_but_not_for_ever(get, server):
    again = Answer("", 301, {"Location": "/again"})
    server.script = [again] * 11
    with pytest.raises(BadReplyError, match="more than 5 times"):
        get()
    assert get(has_key=True).body == b"fine"


@pytest.mark.parametrize(
    ("now", "not_before", "expected"),
    [
        ("2024-06-28 12:00", 0, "2024-06-27"),
        ("2024-06-28 16:59", 0, "2024-06-27"),
        ("2024-06-28 17:00", 0, "2024-06-28"),
        ("2024-06-30 23:00", 0, "2024-06-28"),
        ("2024-07-04 18:00", 0, "2024-07-03"),
        ("2024-11-29 13:59", 0, "2024-11-27"),  # A half day, after Thanksgiving.
        ("2024-11-29 14:00", 0, "2024-11-29"),
        ("2024-11-29 19:59", 20, "2024-11-27"),
        ("2024-11-29 20:00", 20, "2024-11-29"),
    ],
)
def test_the_newest_finished_session(now, not_before, expected):
    instant = datetime.fromisoformat(now).replace(tzinfo=NEW_YORK).astimezone(UTC)
    assert finished_session(instant, timedelta(hours=1), time_of_day(not_before)) == date.fromisoformat(expected)


@pytest.mark.parametrize("hours", [0, 1, 25])
def test_the_newest_finished_session_is_that_of_the_exchange_s_closes(hours):
    closes, delay = XNYSExchangeCalendar(start="2024-10-01", end="2025-01-31").closes, timedelta(hours=hours)
    for now in pd.date_range("2024-11-01", "2025-01-15", freq="150min", tz="UTC").to_pydatetime():
        assert finished_session(now, delay) == closes.index[closes + delay <= now][-1].date()
