import logging
import traceback
from datetime import date, datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest

from rdco_assets.data.quality import inspect
from rdco_assets.data.vendors import spelling, yahoo
from rdco_assets.data.vendors.catalogue import series_source
from rdco_assets.data.vendors.errors import BadReplyError, MissingError, UnavailableError
from rdco_assets.data.vendors.source import EARLIEST
from rdco_assets.data.vendors.yahoo import history
from rdco_assets_tests.data.test_actions import CASES
from rdco_assets_tests.data.vendors.services import (
    DAYS,
    KEYS,
    SPLIT_DAY,
    WEB_PAGE,
    Answer,
    Server,
    alpaca_page,
    faithful,
    stock,
    total_returns,
    yahoo_frame,
)

SYMBOLS = {"stooq": "BRK.B", "tiingo": "BRK.B", "alpaca": "BRK.B", "cboe": "^VIX", "fred": "^BILL"}


@pytest.fixture
def download(connection):
    return lambda vendor: series_source(vendor, connection).series(SYMBOLS.get(vendor, "BRK.B"), EARLIEST, DAYS[-1])


@pytest.mark.parametrize("vendor", ["yfinance", "stooq", "tiingo", "alpaca"])
def test_every_source_gives_the_true_returns_through_a_split_and_two_dividends(download, monkeypatch, vendor):
    monkeypatch.setattr(yahoo, "history", lambda *_: yahoo_frame(stock()))
    series = download(vendor)
    assert (series.symbol, series.kind, series.source) == ("BRK.B", "bars", vendor)
    assert series.rows["date"].to_list() == DAYS
    # Prices that have the dividends in them reinvest each a day early.
    assert total_returns(series.rows) == pytest.approx(stock()["total_return"][1:], abs=1e-4)
    paid = series.rows["dividend"].filter(series.rows["dividend"] > 0).to_list()
    assert (series.basis, paid) == (("total", []) if vendor == "stooq" else ("split", pytest.approx([0.5, 0.5])))


def test_yahoos_actions_are_asked_for_and_a_gain_that_it_counts_twice_is_paid_once(download, monkeypatch):
    import yfinance

    frame = pd.read_csv(CASES / "capital-gain-counted-twice.csv", index_col=0, parse_dates=True)

    def reply(actions, **_):
        return frame if actions else frame.iloc[:, :6]

    monkeypatch.setattr(yfinance, "Ticker", lambda *_: SimpleNamespace(history=reply))
    monkeypatch.setattr(yfinance, "set_tz_cache_location", lambda folder: None)
    monkeypatch.setattr(yahoo, "history", history)
    assert download("yfinance").rows["dividend"].to_list() == [0, 0, 0, 5, 0, 0]


def test_what_stooq_and_tiingo_are_asked(download, server):
    download("stooq"), download("tiingo")
    stooq, tiingo = server.requests
    assert stooq.query == {
        "s": "brk-b.us",
        "i": "d",
        "d1": "19500101",
        "d2": "20240628",
        "apikey": KEYS["STOOQ_API_KEY"],
    }
    assert tiingo.path == "/tiingo/daily/BRK-B/prices"
    assert tiingo.query == {"startDate": "1950-01-01", "endDate": "2024-06-28"}
    assert tiingo.headers["authorization"] == f"Token {KEYS['TIINGO_API_KEY']}"


def test_alpaca_is_paged_with_a_named_feed_and_an_end_that_its_free_plan_allows(download, server, time):
    asked_at = time.now = time.now.replace(hour=16, minute=21)
    download("alpaca")
    assert [(r.query["adjustment"], r.query.get("page_token")) for r in server.requests] == [
        (adjustment, token) for adjustment in ("split", "all") for token in (None, "50", "100")
    ]
    query, headers = server.requests[0].query, server.requests[0].headers
    assert (query["symbols"], query["feed"], query["timeframe"]) == ("BRK.B", "sip", "1Day")
    assert datetime.fromisoformat(query["end"]) == asked_at - timedelta(minutes=20)
    assert [headers["apca-api-key-id"], headers["apca-api-secret-key"]] == list(KEYS.values())[2:]


def test_cboe_is_followed_to_its_new_host_and_only_finished_closes_are_kept(connection, server):
    with Server() as moved:
        server.answer = lambda request: Answer("", 301, {"Location": moved.address + request.path})
        series = series_source("cboe", connection).series("^VIX", EARLIEST, date(2024, 1, 4))
    assert (series.symbol, series.kind, series.source) == ("^VIX", "vix", "cboe")
    assert series.rows.select("date", "close", "high").rows() == [(date(2024, 1, d), d + 0.25, None) for d in (2, 3, 4)]


@pytest.mark.parametrize(("header", "gap"), [("observation_date", ""), ("DATE", ".")])
def test_freds_rates_in_both_layouts(download, server, header, gap):
    server.always(f"{header},DTB3\n2020-03-24,0.010\n2020-03-25,{gap}\n2020-03-26,-0.050\n")
    series = download("fred")
    assert (series.symbol, series.kind, series.source) == ("^BILL", "rates", "fred")
    assert series.rows.select("date", "close").rows() == [(date(2020, 3, 24), 0.01), (date(2020, 3, 26), -0.05)]


def test_fred_answers_only_the_user_agent_of_a_library(download, server):
    server.answer = lambda r: faithful(r) if r.headers["user-agent"].startswith("python-httpx/") else Answer(None)
    assert download("fred").rows["date"].to_list() == DAYS


def test_alpacas_bars_end_at_a_delisting_and_a_halt_stays_inside_them(download, server):
    def answer(request):
        page = alpaca_page(request.query, size=len(DAYS))
        bars = page["bars"]["BRK.B"]
        for place in (20, *range(40, len(bars))):
            bars[place] = bars[place - 1] | {"t": bars[place]["t"], "v": 0, "n": 0}
        return Answer(page)

    server.answer = answer
    rows = download("alpaca").rows
    assert (rows["date"].to_list(), inspect("BRK.B", rows).faults) == (DAYS[:40], ())


def test_tiingo_gives_the_price_as_quoted_when_a_split_follows_the_last_day_asked(connection):
    eve = DAYS[DAYS.index(SPLIT_DAY) - 1]
    rows = series_source("tiingo", connection).series("SPY", DAYS[0], eve).rows
    assert rows["close"].to_list() == pytest.approx(list(stock(eve)["raw"]))
    assert total_returns(rows) == pytest.approx(stock(eve)["total_return"][1:], abs=1e-4)


@pytest.mark.parametrize("vendor", SYMBOLS)
def test_a_throttle_is_waited_out(download, server, time, vendor):
    server.script = [Answer({"message": "too many requests."}, 429, {"Retry-After": 17})]
    assert download(vendor).rows["date"].to_list() == DAYS
    assert time.slept[0] == 17


REFUSALS = [
    *((vendor, Answer(WEB_PAGE), BadReplyError, "a web page") for vendor in SYMBOLS),
    *((vendor, Answer(WEB_PAGE, 404), BadReplyError, "a web page") for vendor in SYMBOLS),
    *((vendor, Answer(""), BadReplyError, "an empty reply") for vendor in SYMBOLS),
    *((vendor, Answer("", 429), UnavailableError, "used up") for vendor in SYMBOLS),
    ("stooq", Answer("No data"), MissingError, "no data"),
    ("stooq", Answer("Date,Open,High,Low,Close,Volume\r\n"), MissingError, "no data"),
    ("stooq", Answer("Exceeded the daily hits limit"), UnavailableError, "used up"),
    ("stooq", Answer(f"Get your apikey: {KEYS['STOOQ_API_KEY']} is wrong"), UnavailableError, "STOOQ_API_KEY"),
    ("stooq", Answer("Brak danych"), MissingError, "no data"),
    ("stooq", Answer("Przekroczony dzienny limit wywolan"), UnavailableError, "used up"),
    ("stooq", Answer("Uzyskaj apikey:"), UnavailableError, "STOOQ_API_KEY"),
    ("stooq", Answer("Access denied"), UnavailableError, "denies access"),
    ("stooq", Answer("<html>This site requires JavaScript</html>"), UnavailableError, "browser check"),
    ("stooq", Answer("<script>fetch('/__verify')</script>", 503), UnavailableError, "browser check"),
    ("stooq", Answer(None), BadReplyError, "broke off"),
    ("stooq", Answer("", 302, {"Location": f"/?apikey={KEYS['STOOQ_API_KEY']}"}), BadReplyError, "redirects"),
    ("tiingo", Answer([]), MissingError, "no data"),
    ("tiingo", Answer({"detail": "Error: Ticker 'BRK-B' not found"}, 404), MissingError, "no data"),
    ("tiingo", Answer({"detail": "You have run over your hourly request allocation."}, 429), UnavailableError, "used"),
    ("tiingo", Answer({"detail": "You have run over your 500 symbol look up"}), UnavailableError, "used up"),
    ("tiingo", Answer({"detail": "Invalid token."}, 403), UnavailableError, "TIINGO_API_KEY"),
    ("tiingo", Answer('[{"date": "2024-01-02", "close": 123.45'), BadReplyError, "cannot be read"),
    ("alpaca", Answer({"bars": {}, "next_page_token": None}), MissingError, "no data"),
    ("alpaca", Answer({"message": "invalid symbol: BRK.B"}, 400), MissingError, "no data"),
    ("alpaca", Answer({"message": "unauthorized"}, 401), UnavailableError, "APCA_API_KEY_ID"),
    ("alpaca", Answer({"message": "subscription does not permit querying"}, 403), UnavailableError, "alpaca_feed"),
    ("alpaca", Answer({"bars": {}, "next_page_token": ""}), BadReplyError, "past 100 pages"),
    ("alpaca", Answer({"bars": {"BRK.B": [{"c": 123.45}]}}), BadReplyError, "not a list of bars"),
    ("alpaca", Answer('{"bars": 123.45'), BadReplyError, "not a list of bars"),
    ("alpaca", Answer("", 301), BadReplyError, "HTTP 301"),
    ("cboe", Answer("DATE,OPEN,HIGH,LOW,CLOSE\n"), BadReplyError, "no rows"),
    ("fred", Answer("observation_date,DTB3\n"), BadReplyError, "no rows"),
]


@pytest.mark.parametrize(("vendor", "answer", "kind", "words"), REFUSALS)
def test_each_bad_reply_is_named_without_a_key_or_a_price(download, server, caplog, vendor, answer, kind, words):
    caplog.set_level(logging.DEBUG)
    server.answer = lambda request: answer
    with pytest.raises(kind, match=words) as raised:
        download(vendor)
    told = "".join(traceback.format_exception(raised.value))
    assert "123.45" not in told
    assert "httpcore" in caplog.text
    assert not [key for key in KEYS.values() if key in told + caplog.text]


@pytest.mark.parametrize("key", ["", "two words", "naïve"])
@pytest.mark.parametrize("variable", KEYS)
def test_a_missing_or_malformed_key_is_named_and_nothing_is_asked(download, server, monkeypatch, variable, key):
    monkeypatch.setenv(variable, key)
    with pytest.raises(UnavailableError, match=variable):
        download({"S": "stooq", "T": "tiingo", "A": "alpaca"}[variable[0]])
    assert server.requests == []


def test_spellings():
    assert list(map(spelling.yahoo_symbol, ["BRK.B", "^GSPC", "^SPX", "VOD.L"])) == ["BRK-B", "^GSPC", "^GSPC", "VOD.L"]
    assert list(map(spelling.stooq_symbol, ["SPY", "^GSPC", "^DJI"])) == ["spy.us", "^spx", "^dji"]
    for spell, symbol in [(spelling.alpaca_symbol, "^GSPC"), (spelling.tiingo_symbol, "../X")]:
        with pytest.raises(MissingError):
            spell(symbol)


def test_yahoos_end_is_exclusive_and_its_unfinished_bar_is_dropped(connection, monkeypatch, time):
    calls = []
    monkeypatch.setattr(yahoo, "history", lambda *asked: calls.append(asked[:3]) or yahoo_frame(stock()))
    time.now = time.now.replace(hour=15)
    source = series_source("yfinance", connection)
    assert source.series("BRK.B", DAYS[0], source.newest()).rows["date"].to_list() == DAYS[:-1]
    assert calls == [("BRK-B", DAYS[0], DAYS[-1])]


@pytest.mark.parametrize("frame", [pd.DataFrame(), yahoo_frame(stock()) * float("nan")])
def test_yahoos_empty_frames(download, monkeypatch, frame):
    monkeypatch.setattr(yahoo, "history", lambda *_: frame)
    with pytest.raises(MissingError):
        download("yfinance")


def test_the_wrapper_tells_yfinances_errors_apart(download, monkeypatch, tmp_path, time):
    import yfinance
    from curl_cffi.requests.exceptions import DNSError, HTTPError
    from yfinance.exceptions import YFPricesMissingError, YFRateLimitError, YFTzMissingError

    def fail(**options):
        assert options["auto_adjust"] is options["repair"] is yfinance.config.debug.hide_exceptions is False
        raise error

    folders = set()
    monkeypatch.setattr(yfinance, "Ticker", lambda ticker, session: SimpleNamespace(history=fail))
    monkeypatch.setattr(yfinance, "set_tz_cache_location", folders.add)
    monkeypatch.setattr(yahoo, "history", history)
    for error, kind, words in [  # noqa: B007
        (YFTzMissingError("X"), MissingError, "no data"),
        (YFPricesMissingError("X", ""), MissingError, "no data"),
        (HTTPError("", response=SimpleNamespace(status_code=404)), MissingError, "no data"),
        (KeyError("chart"), BadReplyError, "KeyError"),
        (YFRateLimitError(), UnavailableError, "used up"),
        (DNSError("no such host"), UnavailableError, "cannot be reached"),
    ]:
        with pytest.raises(kind, match=words):
            download("yfinance")
    assert (folders, time.slept) == ({str(tmp_path)}, [2, 10, 30] * 2)


@pytest.mark.parametrize(
    ("vendor", "file", "first"),
    [("cboe", "vix/VIX_History.csv", date(1990, 1, 2)), ("fred", "rates/DTB3_1954_2024.csv", date(1954, 1, 4))],
)
def test_real_files_are_read_as_replies(download, server, real_data, vendor, file, first):
    server.always((real_data / file).read_bytes())
    assert download(vendor).rows["date"][0] == first
