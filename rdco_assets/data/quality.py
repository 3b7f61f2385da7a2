"""Whether a symbol's bars can be trusted. They may lie in the holdout, so no price is told, nor a date unless asked."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import SupportsInt

import numpy as np
import polars as pl

from rdco_assets.core.words import counted
from rdco_assets.data.calendar import session_dates
from rdco_assets.data.jumps import LARGEST_RISE, SPLIT_RATIOS, false_jumps, leaps, lone_spikes, plunges, spikes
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
class Fault:
    """What is wrong, and the first date on which it lies. That date would give away a jump past the wall."""

    text: str
    first: date = field(repr=False)

    @property
    def dated(self) -> str:
        return f"{self.text} (first on {self.first})"


PriceRule = Callable[[pl.DataFrame], list[Fault]]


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


def inspect(symbol: str, rows: pl.DataFrame, judge_prices: PriceRule | None = None, *, dated: bool = False) -> Quality:
    """Judges bars in `SERIES_SCHEMA` against the calendar, from their first date to their last. Date only TRAIN's."""
    if rows.is_empty():
        return Quality(symbol, bars=0, missing_sessions=0, off_calendar=0, faults=())
    expected = session_dates(rows["date"][0], rows["date"][-1])
    is_present = np.isin(expected.astype(np.int64), rows["date"].to_numpy().astype(np.int64))
    present = np.flatnonzero(is_present)
    missing, faults = len(expected) - len(present), (judge_prices or false_prices)(rows)
    flat = np.append(False, np.diff(rows["close"].to_numpy()) == 0)
    is_stale, still = flat & (rows["volume"].to_numpy() == 0), np.bincount(np.cumsum(~flat))
    if missing > max(MAX_MISSING_SESSIONS, MAX_MISSING_SHARE * len(expected)):
        first = expected[is_present.argmin()].item()
        faults.append(Fault(f"{missing} of {len(expected)} exchange sessions are missing", first))
    elif (gaps := np.diff(present) - 1).max(initial=0) > MAX_GAP_SESSIONS:
        first = expected[present[gaps.argmax()] + 1].item()
        faults.append(Fault(f"{gaps.max()} sessions in a row are missing", first))
    if (stale := int(is_stale.sum())) > max(MAX_STALE_BARS, MAX_STALE_SHARE * rows.height):
        faults.append(_fault(f"{stale} of {rows.height} bars are stale", rows, is_stale.argmax()))
    elif still.max() > (MAX_FLAT_BARS if rows["open"].count() else MAX_FLAT_CLOSES):
        faults.append(
            _fault(f"the close is stale for {still.max()} bars in a row", rows, still[: still.argmax()].sum())
        )
    found, texts = screen(rows), tuple(fault.dated if dated else fault.text for fault in faults)
    screened = int(found.halted.sum()), int(found.misprinted.sum())
    return Quality(symbol, rows.height, missing, rows.height - len(present), texts, stale, *screened)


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
    """`false_prices` without their dates, for bars that may lie past the wall."""
    return [fault.text for fault in false_prices(rows)]


def false_prices(rows: pl.DataFrame) -> list[Fault]:
    """The faults that would put a false return in a backtest."""
    return _false_closes(rows) or _false_prints(_priced(rows))


def format_1_false_prices(rows: pl.DataFrame) -> list[Fault]:
    """Those that quarantined a symbol under format 1, which looked at neither dividends nor single prints."""
    return _false_closes(rows.with_columns(dividend=0.0))


def _false_closes(rows: pl.DataFrame) -> list[Fault]:
    priced, faults = _priced(rows), []
    close, high, low = (priced[name].to_numpy() for name in ("close", "high", "low"))
    if impossible := rows.height - priced.height:
        first = (rows["close"].to_numpy() > 0).argmin()
        faults.append(_fault(f"{impossible} of {rows.height} closes are zero or negative", rows, first))
    outside = (high > 0) & ((close > high * (1 + RANGE_SLACK)) | (close < low * (1 - RANGE_SLACK)))
    if (bad := int(outside.sum())) > _most_bad(rows):
        faults.append(_fault(f"{bad} of {rows.height} closes lie outside the day's range", priced, outside.argmax()))
    if len(bars := spikes(priced)) > MAX_SPIKES:
        text = f"{len(bars)} huge price spikes reverse on the next bar"
    elif bars := leaps(priced):
        text = f"the close rises more than {LARGEST_RISE}-fold on {counted(len(bars), 'bar')}"
    elif bars := false_jumps(priced):
        text = f"an unadjusted split or spin-off seems to lie on {counted(len(bars), 'bar')}"
    else:
        return faults
    return [*faults, _fault(text, priced, bars[0])]


def _false_prints(priced: pl.DataFrame) -> list[Fault]:
    found = screen(priced)
    if len(bars := np.flatnonzero(found.bad_open).tolist()) > _most_bad(priced):
        text = f"{len(bars)} of {priced.height} opens are absurd"
    elif bars := plunges(priced):
        text = f"the close falls more than {SPLIT_RATIOS[-1]}-fold on {counted(len(bars), 'bar')}, as from cents"
    elif bars := [bar for bar in lone_spikes(priced) if not found.untradable[bar]]:
        text = f"an order could fill at a price spike on {counted(len(bars), 'bar')}"
    else:
        return []
    return [_fault(text, priced, bars[0])]


def _priced(rows: pl.DataFrame) -> pl.DataFrame:
    return rows if (rows["close"].to_numpy() > 0).all() else rows.filter(pl.col("close") > 0)


def _fault(text: str, rows: pl.DataFrame, first_bar: SupportsInt) -> Fault:
    return Fault(text, rows["date"][int(first_bar)])


def _most_bad(rows: pl.DataFrame) -> float:
    return max(MAX_BAD_RANGES, MAX_BAD_RANGE_SHARE * rows.height)
