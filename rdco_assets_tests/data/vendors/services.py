"""Stand-ins for the vendors: a loopback server, a clock that sleeping moves, and one stock as each would send it."""

import json
import threading
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd

from rdco_assets.data.calendar import NEW_YORK, sessions
from rdco_assets.data.vendors import yahoo
from rdco_assets.data.vendors.settings import Addresses
from rdco_assets.data.vendors.timing import Clock
from rdco_assets.data.vendors.yahoo import history

KEYS = {
    "STOOQ_API_KEY": "stooqSECRET0123456789",
    "TIINGO_API_KEY": "tiingoSECRET",
    "APCA_API_KEY_ID": "alpacaIdSECRET",
    "APCA_API_SECRET_KEY": "alpacaSECRET",
}
WEB_PAGE = "<!DOCTYPE html><html><body>Back soon. SPY 123.45</body></html>"
DAYS = sessions(date(2024, 1, 2), date(2024, 6, 28))
SPLIT_DAY = date(2024, 6, 10)
DIVIDENDS = {date(2024, 3, 15): 2.0, date(2024, 6, 21): 0.5}


class Time:
    def __init__(self, day=DAYS[-1], hour=21):
        self.now, self.slept = datetime.combine(day, time(hour), NEW_YORK), []
        self.clock = Clock(lambda: self.now, self.sleep)

    def sleep(self, seconds):
        self.slept.append(seconds)
        self.now += timedelta(seconds=seconds)


@dataclass(frozen=True)
class Request:
    path: str
    query: dict
    headers: dict


@dataclass(frozen=True)
class Answer:
    """With no body, the connection is dropped."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Server(ThreadingHTTPServer):
    """Gives the answers in `script` first, and after them whatever `answer` makes of a request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address, self.requests, self.script = f"http://127.0.0.1:{self.server_port}", [], []
        self.addresses = dict.fromkeys(Addresses.model_fields, self.address)
        self.answer = faithful
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that has had enough hangs up."""

    def always(self, *arguments):
        self.answer = lambda request: Answer(*arguments)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        request = Request(url.path, dict(parse_qsl(url.query)), {k.lower(): v for k, v in self.headers.items()})
        self.server.requests.append(request)
        answer = self.server.script.pop(0) if self.server.script else self.server.answer(request)
        if answer.body is None:
            return
        body = json.dumps(answer.body) if isinstance(answer.body, dict | list) else answer.body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@cache
def stock(last=DAYS[-1]):
    """As known on a date: `raw` prices, which split four for one, `close` adjusted for that, and `adjusted` for all."""
    frame = pd.DataFrame(index=pd.DatetimeIndex(DAYS))
    frame["split"] = np.where(frame.index.date == SPLIT_DAY, 4.0, 1.0)
    frame["cash"] = [DIVIDENDS.get(day, 0.0) for day in DAYS]
    frame["raw"] = (800 * np.exp(np.random.default_rng(5).normal(0, 0.01, len(DAYS)).cumsum())).round(2)
    frame["raw"] /= frame["split"].cumprod()
    frame["total_return"] = (frame["raw"] + frame["cash"]) * frame["split"] / frame["raw"].shift() - 1
    frame = frame.loc[: str(last)].copy()
    frame["close"] = frame["raw"] * frame["split"].cumprod() / frame["split"].prod()
    paid = (1 - frame["cash"] / frame["raw"].shift()).fillna(1)
    frame["adjusted"] = frame["close"] * paid.prod() / paid.cumprod()
    return frame


def total_returns(rows):
    return ((rows["close"] + rows["dividend"]) / rows["close"].shift() - 1).to_numpy()[1:]


def yahoo_frame(frame):
    prices = dict.fromkeys(("Open", "High", "Low", "Close"), frame["close"])
    return pd.DataFrame({**prices, "Adj Close": frame["adjusted"], "Volume": 1000}).tz_localize(NEW_YORK)


class Yahoo:
    """Stands in for the wrapper of yfinance. A ticker in `special` has that frame, or raises that error."""

    def __init__(self, time):
        self.time, self.asked, self.special = time, [], {}

    def __call__(self, ticker, start, stop, timeout_seconds, cache):
        self.asked.append((ticker, start))
        frame = self.special.get(ticker, stock(self.time.now.date()))
        if isinstance(frame, BaseException):
            raise frame
        return yahoo_frame(frame.loc[str(start) : str(stop - timedelta(days=1))])

    def tickers_asked(self):
        """Those since this was last called."""
        asked, self.asked = self.asked, []
        return [ticker for ticker, _ in asked]


def yahoo_chart(frame):
    """The reply of Yahoo's chart address. A NaN is sent as null."""
    opens = frame.index.tz_localize(NEW_YORK) + timedelta(hours=9, minutes=30)
    stamps = pd.Series([int(opened.timestamp()) for opened in opens], frame.index)
    close, adjusted = ([None if np.isnan(price) else price for price in frame[name]] for name in ("close", "adjusted"))
    prices = dict.fromkeys(("open", "high", "low"), frame["close"].ffill().tolist())
    quote = prices | {"close": close, "volume": [1000] * len(frame)}
    dividends = frame["cash"] * frame["close"].ffill() / frame["raw"]
    events = {
        "dividends": {
            str(at): {"date": at, "amount": paid} for at, paid in zip(stamps, dividends, strict=True) if paid
        },
        "splits": {
            str(at): {"date": at, "numerator": ratio, "denominator": 1}
            for at, ratio in zip(stamps, frame["split"], strict=True)
            if ratio != 1
        },
    }
    meta = {"instrumentType": "EQUITY", "currency": "USD", "exchangeTimezoneName": str(NEW_YORK), "validRanges": ["1d"]}
    indicators = {"quote": [quote], "adjclose": [{"adjclose": adjusted}]}
    result = {"meta": meta, "timestamp": stamps.tolist(), "events": events, "indicators": indicators}
    return Answer({"chart": {"result": [result], "error": None}})


def send_yfinance_to(server, monkeypatch):
    """The real yfinance, whose every request goes to the server, whatever host it names."""
    from curl_cffi.requests import Session
    from yfinance.data import YfData

    request = Session.request

    def redirected(session, method, url, **options):
        return request(session, method, server.address + urlsplit(url).path, **options | {"allow_redirects": False})

    monkeypatch.setattr(Session, "request", redirected)
    monkeypatch.setattr(YfData, "_get_cookie_and_crumb", lambda *_: ("crumb", "basic"))
    monkeypatch.setattr(yahoo, "history", history)
    YfData.cache_get.cache_clear()


def stooq_text(frame):
    rows = (f"{day:%Y-%m-%d}" + f",{close:.5f}" * 4 + ",1000" for day, close in frame["adjusted"].items())
    return "\r\n".join(["Date,Open,High,Low,Close,Volume", *rows])


def tiingo_rows(frame):
    return [
        {"date": f"{row.Index:%Y-%m-%d}T00:00:00.000Z", "volume": 1000, "adjVolume": 1000}
        | dict.fromkeys(("close", "high", "low", "open"), row.raw)
        | dict.fromkeys(("adjClose", "adjHigh", "adjLow", "adjOpen"), row.adjusted)
        | {"divCash": row.cash, "splitFactor": row.split}
        for row in frame.itertuples()
    ]


def alpaca_page(query, size=50):
    frame = stock().tz_localize(NEW_YORK).tz_convert("UTC")
    closes = frame.loc[pd.Timestamp(query["start"]) : pd.Timestamp(query["end"])]
    closes = closes[{"raw": "raw", "split": "close", "all": "adjusted"}[query.get("adjustment", "raw")]]
    first = int(query.get("page_token", 0))
    bars = [
        {"t": f"{stamp:%Y-%m-%dT%H:%M:%SZ}", "v": 1000, "n": 9} | dict.fromkeys(("o", "h", "l", "c", "vw"), close)
        for stamp, close in closes.iloc[first : first + size].items()
    ]
    token = str(first + size) if first + size < len(closes) else None
    return {"bars": {query["symbols"]: bars} if bars else {}, "next_page_token": token}


def tickers(count=500):
    return ["BRK.B", *("Q" + "".join(chr(65 + int(digit)) for digit in f"{n:03}") for n in range(count - 1))]


def wiki_table(names):
    return '{| class="wikitable"\n! Symbol !! Security\n' + "".join(f"|-\n| {name} || Firm\n" for name in names) + "|}"


def wiki_answer(text, revid=1, more=True):
    revision = {"revid": revid, "timestamp": "2024-01-01T00:00:00Z", "slots": {"main": {"content": text}}}
    onward = {"continue": {"rvcontinue": f"before|{revid}", "continue": "||"}} if more else {}
    return Answer(onward | {"query": {"pages": [{"title": "List", "revisions": [revision]}]}})


def holdings(day, names):
    head = f'\ufeffiShares Core S&P 500 ETF\nFund Holdings as of,"{day:%b %d, %Y}"\nInception Date,"May 15, 2000"\n\n'
    rows = [f'"{ticker}","FIRM","Energy","Equity","1,234.00","0.20"' for ticker in [*names, "-"]]
    rows.append('"USD","USD CASH","Cash and/or Derivatives","Cash","1,234.00","0.20"')
    return head + "\n".join(["Ticker,Name,Sector,Asset Class,Market Value,Weight (%)", *rows, "", '"Legal text."'])


def faithful(request):
    """The good reply of whichever service has this path."""
    path, query = request.path, request.query
    if path == "/q/d/l/":
        return Answer(stooq_text(stock().loc[query["d1"] : query["d2"]]))
    if path.startswith("/tiingo/daily/"):
        return Answer(tiingo_rows(stock().loc[query["startDate"] : query["endDate"]]))
    if path == "/v2/stocks/bars":
        return Answer(alpaca_page(query))
    if path == "/api/global/us_indices/daily_prices/VIX_History.csv":
        return Answer("DATE,OPEN,HIGH,LOW,CLOSE\n" + "".join(f"{day:%m/%d/%Y},9,8,7,{day.day}.25\n" for day in DAYS))
    if path == "/graph/fredgraph.csv":
        days = (day for day in DAYS if query["cosd"] <= str(day) <= query["coed"])
        return Answer("observation_date,DTB3\n" + "".join(f"{day},5.{day.day:02}\n" for day in days))
    if path == "/w/api.php":
        return wiki_answer(wiki_table(tickers()))
    if path.endswith("/latest-holdings.csv"):
        return Answer(holdings(DAYS[-2], tickers()))
    if path.endswith("/get-fund-document"):
        return Answer(holdings(date.fromisoformat(query["asOfDate"]), tickers()))
    return Answer(WEB_PAGE, 404)
