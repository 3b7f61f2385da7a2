"""Whether a symbol's bars can be trusted. Findings are counts, never prices: the bars may lie in the holdout."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rdco_assets.core.units import Floats
from rdco_assets.data.calendar import session_dates

# A spike multiplies or divides the close by this much, and the next bar takes back this share of it (in logs).
SPIKE_FACTOR = 1.8
SPIKE_REVERSAL = 0.75
MAX_SPIKES = 2

# Missing sessions are a fault only past both limits, so that a short series survives a trading halt.
MAX_MISSING_SHARE = 0.10
MAX_MISSING_SESSIONS = 10


@dataclass(frozen=True)
class Quality:
    """What `inspect` found. Any fault quarantines the symbol."""

    symbol: str
    bars: int
    missing_sessions: int
    off_calendar: int
    faults: tuple[str, ...]


def inspect(symbol: str, rows: pl.DataFrame) -> Quality:
    """Judges bars in `SERIES_SCHEMA` against the exchange calendar, between their own first and last dates."""
    if rows.is_empty():
        return Quality(symbol, bars=0, missing_sessions=0, off_calendar=0, faults=())
    expected = session_dates(rows["date"][0], rows["date"][-1])
    on_calendar = int(np.isin(rows["date"].to_numpy().astype(np.int64), expected.astype(np.int64)).sum())
    missing = len(expected) - on_calendar
    faults = price_faults(rows)
    if missing > max(MAX_MISSING_SESSIONS, MAX_MISSING_SHARE * len(expected)):
        faults.append(f"{missing} of {len(expected)} exchange sessions are missing")
    return Quality(symbol, rows.height, missing, rows.height - on_calendar, tuple(faults))


def price_faults(rows: pl.DataFrame) -> list[str]:
    """The faults that more bars would not cure."""
    close, faults = rows["close"].to_numpy(), []
    if impossible := int((close <= 0).sum()):
        faults.append(f"{impossible} of {rows.height} closes are zero or negative")
    if (spikes := _count_spikes(close[close > 0])) > MAX_SPIKES:
        faults.append(f"{spikes} huge price spikes reverse on the next bar")
    return faults


def _count_spikes(close: Floats) -> int:
    moves = np.diff(np.log(close))
    move, following = moves[:-1], moves[1:]
    huge = np.abs(move) > np.log(SPIKE_FACTOR)
    taken_back = np.abs(move + following) < (1 - SPIKE_REVERSAL) * np.abs(move)
    return int((huge & taken_back).sum())
