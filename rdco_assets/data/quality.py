"""Whether a symbol's bars can be trusted. Findings are counts, never prices: the bars may lie in the holdout."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rdco_assets.core.words import counted
from rdco_assets.data.calendar import session_dates
from rdco_assets.data.jumps import (
    LARGEST_RISE,
    SPLIT_RATIOS,
    count_false_jumps,
    count_leaps,
    count_plunges,
    count_spikes,
    lone_spikes,
)
from rdco_assets.data.series import Series
from rdco_assets.data.tradable import RANGE_SLACK, screen

MAX_SPIKES = 2

# Missing sessions are a fault only past both limits, so that a short series survives a trading halt.
MAX_MISSING_SHARE = 0.10
MAX_MISSING_SESSIONS = 10
# After a gap of a quarter, the ticker may well be another company's.
MAX_GAP_SESSIONS = 63

# A bar is stale if nothing traded and its close did not move.
MAX_STALE_SHARE = 0.04
MAX_STALE_BARS = 20
# The longest that a close may stand still. Closes alone can be rounded so coarsely that a cheap stock seems to.
MAX_FLAT_BARS = 21
MAX_FLAT_CLOSES = 126

# Many closes outside the day's range, or many absurd prints, mean mixed-up columns.
MAX_BAD_RANGE_SHARE = 0.05
MAX_BAD_RANGES = 10


@dataclass(frozen=True)
class Quality:
    """What `inspect` found. Any fault quarantines the symbol."""

    symbol: str
    bars: int
    missing_sessions: int
    off_calendar: int
    faults: tuple[str, ...]
    stale_bars: int = 0
    halted_bars: int = 0
    misprinted_bars: int = 0


def inspect(
    symbol: str, rows: pl.DataFrame, judge_prices: Callable[[pl.DataFrame], list[str]] | None = None
) -> Quality:
    """Judges bars in `SERIES_SCHEMA` against the exchange calendar, between their own first and last dates."""
    if rows.is_empty():
        return Quality(symbol, bars=0, missing_sessions=0, off_calendar=0, faults=())
    expected = session_dates(rows["date"][0], rows["date"][-1]).astype(np.int64)
    present = np.flatnonzero(np.isin(expected, rows["date"].to_numpy().astype(np.int64)))
    missing, faults = len(expected) - len(present), (judge_prices or price_faults)(rows)
    flat = np.append(False, np.diff(rows["close"].to_numpy()) == 0)
    stale, still = int((flat & (rows["volume"].to_numpy() == 0)).sum()), int(np.bincount(np.cumsum(~flat)).max())
    if missing > max(MAX_MISSING_SESSIONS, MAX_MISSING_SHARE * len(expected)):
        faults.append(f"{missing} of {len(expected)} exchange sessions are missing")
    elif (gap := int(np.diff(present).max(initial=1)) - 1) > MAX_GAP_SESSIONS:
        faults.append(f"{gap} sessions in a row are missing")
    if stale > max(MAX_STALE_BARS, MAX_STALE_SHARE * rows.height):
        faults.append(f"{stale} of {rows.height} bars are stale")
    elif still > (MAX_FLAT_BARS if rows["open"].count() else MAX_FLAT_CLOSES):
        faults.append(f"the close is stale for {still} bars in a row")
    found = screen(rows)
    screened = int(found.halted.sum()), int(found.misprinted.sum())
    return Quality(symbol, rows.height, missing, rows.height - len(present), tuple(faults), stale, *screened)


def without_filler(series: Series) -> Series:
    """Drops weekend and holiday rows that only repeat the last close."""
    rows = series.rows
    if series.kind != "bars" or rows.is_empty():
        return series
    is_session = pl.col("date").is_in(pl.Series(session_dates(rows["date"][0], rows["date"][-1])).implode())
    repeats = pl.col("close").eq_missing(pl.col("close").shift())
    pays = (pl.col("dividend") != 0) & (pl.col("dividend") != pl.col("dividend").shift())
    return replace(series, rows=rows.filter(is_session | ~repeats | pays))


def price_faults(rows: pl.DataFrame) -> list[str]:
    """The faults that would put a false return in a backtest."""
    return _false_closes(rows) or _false_prints(rows.filter(pl.col("close") > 0))


def format_1_price_faults(rows: pl.DataFrame) -> list[str]:
    """Those that quarantined a symbol under format 1, which looked at neither dividends nor single prints."""
    return _false_closes(rows.with_columns(dividend=0.0))


def _false_closes(rows: pl.DataFrame) -> list[str]:
    priced, faults = rows.filter(pl.col("close") > 0), []
    close, high, low = (priced[name].to_numpy() for name in ("close", "high", "low"))
    if impossible := rows.height - priced.height:
        faults.append(f"{impossible} of {rows.height} closes are zero or negative")
    outside = (high > 0) & ((close > high * (1 + RANGE_SLACK)) | (close < low * (1 - RANGE_SLACK)))
    if (bad := int(outside.sum())) > _most_bad(rows):
        faults.append(f"{bad} of {rows.height} closes lie outside the day's range")
    if (spikes := count_spikes(priced)) > MAX_SPIKES:
        faults.append(f"{spikes} huge price spikes reverse on the next bar")
    elif leaps := count_leaps(priced):
        faults.append(f"the close rises more than {LARGEST_RISE}-fold on {counted(leaps, 'bar')}")
    elif jumps := count_false_jumps(priced):
        faults.append(f"an unadjusted split or spin-off seems to lie on {counted(jumps, 'bar')}")
    return faults


def _false_prints(priced: pl.DataFrame) -> list[str]:
    found = screen(priced)
    if (bad := int(found.bad_open.sum())) > _most_bad(priced):
        return [f"{bad} of {priced.height} opens are absurd"]
    if plunges := count_plunges(priced):
        return [f"the close falls more than {SPLIT_RATIOS[-1]}-fold on {counted(plunges, 'bar')}, as from cents"]
    if filling := sum(not found.untradable[bar] for bar in lone_spikes(priced)):
        return [f"an order could fill at a price spike on {counted(filling, 'bar')}"]
    return []


def _most_bad(rows: pl.DataFrame) -> float:
    return max(MAX_BAD_RANGES, MAX_BAD_RANGE_SHARE * rows.height)
