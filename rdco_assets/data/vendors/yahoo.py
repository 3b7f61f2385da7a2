"""Yahoo's bars, through yfinance. It needs no key."""

from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import polars as pl

from rdco_assets.core.retries import with_retries
from rdco_assets.data.readers import ReadOptions, read_table
from rdco_assets.data.series import Series
from rdco_assets.data.vendors.errors import BadReplyError, UnavailableError
from rdco_assets.data.vendors.source import Connection, checked_series, nothing_found
from rdco_assets.data.vendors.spelling import yahoo_symbol
from rdco_assets.data.vendors.timing import Pace, finished_session
from rdco_assets.data.vendors.web import BACKOFF_SECONDS, OUT_OF_QUOTA

_COLUMNS = ["Open", "High", "Low", "Close", "Adj Close", "Volume"]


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
        table = pl.from_pandas(frame[_COLUMNS]).with_columns(date=pl.Series(list(frame.index.date)))
        options = ReadOptions(symbol, "bars")
        return checked_series(lambda: read_table(table, "yfinance", options), symbol, "split", start, end)

    def _history_with_retries(self, ticker: str, start: date, stop: date) -> pd.DataFrame:
        def attempt() -> pd.DataFrame:
            self._pace.wait()
            return history(ticker, start, stop, self._connection.settings.timeout_seconds, self._connection.cache)

        sleep = self._connection.clock.sleep
        return with_retries(attempt, {UnavailableError: len(BACKOFF_SECONDS)}, lambda _, n: BACKOFF_SECONDS[n], sleep)


def history(ticker: str, start: date, stop: date, timeout_seconds: float, cache: Path) -> pd.DataFrame:
    """The only call of yfinance: split-adjusted bars and the adjusted close, up to but not including `stop`."""
    import yfinance
    from yfinance import exceptions

    # Otherwise a network failure and an unknown ticker both give an empty frame.
    yfinance.config.debug.hide_exceptions = False
    yfinance.set_tz_cache_location(str(cache))
    try:
        frame: pd.DataFrame = yfinance.Ticker(ticker).history(
            start=str(start), end=str(stop), auto_adjust=False, actions=False, repair=False, timeout=timeout_seconds
        )
    except exceptions.YFRateLimitError:
        raise UnavailableError(OUT_OF_QUOTA) from None
    except exceptions.YFTickerMissingError:
        raise nothing_found() from None
    except Exception as error:  # yfinance lets through the errors of curl, of JSON and of its own parsing.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status == 404:
            raise nothing_found() from None
        if isinstance(error, OSError) and not isinstance(error, ValueError) and not status:
            raise UnavailableError("It cannot be reached. Check the network and any proxy.") from None
        raise BadReplyError(f"It failed with {type(error).__name__}. Try later, or upgrade yfinance.") from None
    return frame
