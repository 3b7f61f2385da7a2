"""The real yfinance, against a loopback server."""

from datetime import date

import pytest

from rdco_assets.data.vendors.catalogue import series_source
from rdco_assets.data.vendors.errors import BadReplyError, MissingError
from rdco_assets_tests.data.vendors.services import (
    DAYS,
    WEB_PAGE,
    Answer,
    send_yfinance_to,
    stock,
    total_returns,
    yahoo_chart,
)

OUTAGES = [
    Answer(WEB_PAGE, 502),
    Answer({"chart": {"result": None, "error": {"code": "Internal Server Error", "description": "Failed"}}}, 500),
    Answer("<html><h1>Will be right back...</h1></html>"),
]


@pytest.fixture
def download(connection, server, monkeypatch):
    send_yfinance_to(server, monkeypatch)
    server.answer = lambda request: yahoo_chart(stock())
    return lambda: series_source("yfinance", connection).series("SPY", DAYS[0], DAYS[-1]).rows


@pytest.mark.parametrize("outage", OUTAGES)
def test_an_outage_is_retried_and_is_never_an_unknown_symbol(download, server, time, outage):
    server.script = [outage] * 4
    with pytest.raises(BadReplyError, match=f"HTTP {outage.status}"):
        download()
    assert time.slept == [2, 10, 30]
    server.script = [outage] * 3
    assert total_returns(download()) == pytest.approx(stock()["total_return"][1:], abs=1e-4)


def test_the_wait_that_yahoo_names_is_kept(download, server, time):
    server.script = [Answer("", 503, {"Retry-After": 17})]
    assert (download()["date"].to_list(), time.slept) == (DAYS, [17])


def test_an_unknown_symbol_is_not_retried(download, server, time):
    server.always({"chart": {"result": None, "error": {"code": "Not Found", "description": "No data found"}}}, 404)
    with pytest.raises(MissingError):
        download()
    assert time.slept == []


@pytest.mark.parametrize("nulls", [["close", "adjusted"], ["adjusted"]])
def test_a_null_close_on_an_ex_date_leaves_that_day_and_its_dividend_for_later(download, server, nulls):
    frame = stock(ex_date := date(2024, 6, 21)).copy()
    frame.loc[str(ex_date), nulls] = float("nan")
    server.answer = lambda request: yahoo_chart(frame)
    assert total_returns(download()) == pytest.approx(frame["total_return"][1:-1], abs=1e-4)
