"""The bars that the benchmarks run on: real ones if `RDCO_REAL_DATA` names a folder of them, else simulated ones."""

import io
import os
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from rdco_assets.core.tape import Tape
from rdco_assets.data.calendar import sessions
from rdco_assets.data.feed import Feed
from rdco_assets.data.readers import ReadOptions, read_content
from rdco_assets.data.synthetic import garch_surprises

FOLDER = Path(os.environ["RDCO_REAL_DATA"]) if os.environ.get("RDCO_REAL_DATA") else None
SOURCE = "real prices" if FOLDER else "synthetic prices, standing in since RDCO_REAL_DATA is not set"
LAST_STOCK_DATE = date(2024, 3, 8)


def spy() -> pl.DataFrame:
    """33 years of the index fund, as a file would hold them."""
    if FOLDER:
        return pl.read_parquet(FOLDER / "prices/etfs.parquet").filter(symbol="SPY").drop("dividend")
    return _simulated(["SPY"], sessions(date(1993, 1, 29), date(2026, 5, 1)), own_volatility=0.0)


def stocks(count: int) -> pl.DataFrame:
    """24 years of the `count` stocks with the longest histories."""
    if FOLDER:
        rows = pl.read_parquet(FOLDER / "prices/stocks_2000_2024.parquet")
        longest = rows.group_by("symbol").len().sort("len", "symbol", descending=[True, False])["symbol"][:count]
        return rows.filter(pl.col("symbol").is_in(longest.implode()))
    names = [f"S{number:03}" for number in range(count)]
    return _simulated(names, sessions(date(2000, 1, 3), LAST_STOCK_DATE), own_volatility=0.015)


def tape_of(rows: pl.DataFrame) -> Tape:
    """The rows as an import would lay them out, with dividends, and cash at 2%."""
    series = {found.symbol: found.rows for found in read_content(_parquet(rows), "bars.parquet", ReadOptions())}
    longest = max(series, key=lambda symbol: len(series[symbol]))
    return Feed.of(series, date.max, longest, 2.0).surface(series, 1).tape


def _parquet(rows: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    rows.write_parquet(buffer)
    return buffer.getvalue()


def _simulated(symbols: list[str], dates: list[date], own_volatility: float) -> pl.DataFrame:
    """One market factor, gaps at the open, a range around each bar and a dividend every quarter."""
    random, bars = np.random.default_rng(0), len(dates)
    market, frames = 3e-4 + garch_surprises(bars, random), []
    for symbol in symbols:
        close = 100 * np.cumprod(1 + market + random.normal(0, own_volatility, bars))
        opening = np.append(close[0], close[:-1]) * np.exp(random.normal(0, 0.004, bars))
        reinvested = np.cumprod(1 + 0.004 * (np.arange(bars) % 63 == random.integers(1, 63)))
        columns = {
            "date": dates,
            "open": opening,
            "high": np.maximum(opening, close) * (1 + random.exponential(0.004, bars)),
            "low": np.minimum(opening, close) / (1 + random.exponential(0.004, bars)),
            "close": close,
            "adj_close": close * reinvested / reinvested[-1],
            "volume": random.lognormal(14, 0.4, bars).astype(np.int64),
        }
        frames.append(pl.DataFrame(columns).select(pl.lit(symbol).alias("symbol"), pl.all()))
    return pl.concat(frames)
