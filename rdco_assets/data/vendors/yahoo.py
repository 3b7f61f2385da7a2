"""Yahoo's bars, through yfinance. It needs no key."""

from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl

from rdco_assets.data.readers import ReadOptions, read_table
from rdco_assets.data.series import Series
from rdco_assets.data.vendors.errors import BadReplyError, UnavailableError
from rdco_assets.data.vendors.retrying import OUT_OF_QUOTA, TransientError, retried
from rdco_assets.data.vendors.source import Connection, checked_series, nothing_found
from rdco_assets.data.vendors.spelling import yahoo_symbol
from rdco_assets.data.vendors.timing import Pace, finished_session
from rdco_assets.data.vendors.web import Reply

_COLUMNS = ["Open", "High", "Low", "Close", "Adj Close", "Volume"]
# Only a fund has the last of these.
_ACTIONS = ["Dividends", "Stock Splits", "Capital Gains"]


class Yahoo:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._pace = Pace(connection.clock, per_minute=120)

    def newest(self) -> date:
        return finished_session(self._connection.clock.now(), timedelta(hours=1))

    def series(self, symbol: str, start: date, end: date) -> Series:
        frame = self._history_with_retries(yahoo_symbol(symbol), start, end + timedelta(days=1))
        if frame.empty or frame.isna().all(axis=None):
            raise nothing_found()
        if not (isinstance(frame.index, pd.DatetimeIndex) and set(_COLUMNS) <= set(frame.columns)):
            raise BadReplyError("It sent a table without dates or an adjusted close. Upgrade yfinance.")
        # The index is midnight at the exchange, so its dates are taken as they stand.
        table = pl.from_pandas(frame.filter(_COLUMNS + _ACTIONS)).with_columns(date=pl.Series(list(frame.index.date)))
        options = ReadOptions(symbol, "bars", "split")
        return checked_series(lambda: read_table(table, "yfinance", options), symbol, "split", start, end)

    def _history_with_retries(self, ticker: str, start: date, stop: date) -> pd.DataFrame:
        def attempt() -> pd.DataFrame:
            self._pace.wait()
            return history(ticker, start, stop, self._connection.settings.timeout_seconds, self._connection.cache)

        return _without_unpriced_end(retried(attempt, self._connection.clock))


def _without_unpriced_end(frame: pd.DataFrame) -> pd.DataFrame:
    """On some evenings the day's row has no close for half an hour. It is left for the next fetch, with its actions."""
    is_priced = frame.filter(["Close", "Adj Close"]).notna().all(axis="columns")
    return frame[is_priced[::-1].cummax()[::-1].to_numpy()] if is_priced.any() else frame


def history(ticker: str, start: date, stop: date, timeout_seconds: float, cache: Path) -> pd.DataFrame:
    """The only call of yfinance: split-adjusted bars, adjusted close and actions, up to but not including `stop`."""
    import yfinance
    from yfinance import exceptions

    # Otherwise a network failure and an unknown ticker both give an empty frame.
    yfinance.config.debug.hide_exceptions = False
    yfinance.set_tz_cache_location(str(cache))
    try:
        frame: pd.DataFrame = yfinance.Ticker(ticker, _session()).history(
            start=str(start), end=str(stop), auto_adjust=False, actions=True, repair=False, timeout=timeout_seconds
        )
    except TransientError:
        raise
    except exceptions.YFRateLimitError:
        raise TransientError(UnavailableError(OUT_OF_QUOTA)) from None
    except exceptions.YFTickerMissingError:
        raise nothing_found() from None
    except Exception as error:  # yfinance lets through the errors of curl, of JSON and of its own parsing.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status == 404:
            raise nothing_found() from None
        if isinstance(error, OSError) and not isinstance(error, ValueError) and not status:
            raise TransientError(UnavailableError("It cannot be reached. Check the network and any proxy.")) from None
        raise BadReplyError(f"It failed with {type(error).__name__}. Try later, or upgrade yfinance.") from None
    return frame


@cache
def _session() -> Any:
    """yfinance's kind of session, made to raise on an outage.

    yfinance itself takes a server's error for an unknown ticker, and answers a retry from its cache of that error.
    """
    from curl_cffi.requests import Session

    class OutageRaisingSession(Session[Any]):
        def request(self, method: Any, url: str, *arguments: Any, **options: Any) -> Any:
            response = super().request(method, url, *arguments, **options)
            reply = Reply(response.status_code, response.content, response.headers.get("Retry-After") or "")
            # Prices can be had without the cookie, which comes from other addresses.
            if "/finance/" in url and (reply.status >= 500 or reply.says("Will be right back")):
                raise TransientError(reply.unexpected(), reply.retry_after)
            return response

    return OutageRaisingSession(impersonate="chrome")
