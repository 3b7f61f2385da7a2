"""Tapes for the engine's tests: small ones written out, and seeded ones with everything awkward in them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rdco_assets.core.tape import Tape

TABLES = ("open", "high", "low", "close", "dividend")


def table(rows):
    """Dates by symbols; a flat list is one symbol."""
    return np.array(rows, dtype=float).reshape(len(rows), -1)


def tape_of(close, *, first="2024-01-01", cash_rate=0.0, **tables):
    """A tape on weekdays, from a Monday by default. It is close-only unless open, high and low are given."""
    close = table(close)
    bars, symbols = close.shape
    blank = np.full(close.shape, np.nan)
    defaults = {"open": blank, "high": blank, "low": blank, "dividend": np.zeros(close.shape)}
    return Tape(
        dates=pd.bdate_range(first, periods=bars).to_numpy().astype("datetime64[D]"),
        symbols=tuple(f"S{column}" for column in range(symbols)),
        close=close,
        cash_rate=np.full(bars, cash_rate),
        **defaults | {name: table(rows) for name, rows in tables.items()},
    )


def tape_of_years(close, **tables):
    """`tape_of`, with bar 0 at the end of 2009 and exactly 252 bars in each year after it."""
    years = np.arange("2010", "2030", dtype="datetime64[Y]").astype("datetime64[D]")
    dates = (years[:, None] + np.linspace(1, 364, 252).astype("timedelta64[D]")).ravel()
    return replace(tape_of(close, **tables), dates=np.append(np.datetime64("2009-12-31"), dates)[: len(close)])


def random_tape(seed, bars=260, symbols=9):
    """Holidays, gaps, late listings, delistings, dividends, interest, close-only bars and opens that tie the limit."""
    rng = np.random.default_rng(seed)
    shape = (bars, symbols)
    close = rng.uniform(5, 500, symbols) * np.exp(rng.normal(0, 0.025, shape).cumsum(axis=0))
    open_ = np.vstack([close[:1], close[:-1]]) * np.exp(rng.normal(0, 0.012, shape) * (rng.random(shape) < 0.85))
    high = np.maximum(open_, close) * (1 + rng.exponential(0.004, shape))
    low = np.minimum(open_, close) / (1 + rng.exponential(0.004, shape))

    missing = rng.random(shape) < 0.03
    missing[: rng.integers(30, bars // 2), 1] = True
    missing[rng.integers(bars // 2, bars - 30) :, 2] = True
    missing[: rng.integers(30, 60), 3] = missing[rng.integers(100, bars - 30) :, 3] = True
    missing[70:100, 4] = True
    close_only = rng.random(shape) < 0.02
    close_only[:, 5] = True
    close[missing] = np.nan
    for prices in (open_, high, low):
        prices[missing | close_only] = np.nan

    weekdays = pd.bdate_range("2019-11-01", periods=bars + 15).to_numpy().astype("datetime64[D]")
    return Tape(
        dates=np.sort(rng.choice(weekdays, bars, replace=False)),
        symbols=tuple(f"S{column}" for column in range(symbols)),
        open=open_,
        high=high,
        low=low,
        close=close,
        dividend=np.where(~missing & (rng.random(shape) < 0.02), 0.01 * close, 0.0),
        cash_rate=rng.uniform(-0.00002, 0.0003, bars),
    )


def random_weights(seed, shape):
    """Targets that stand for a few bars, are often fully invested, and take no notice of which symbols trade."""
    rng = np.random.default_rng([seed, 1])
    weights = np.empty(shape)
    for bar in range(shape[0]):
        if bar == 0 or rng.random() < 0.15:
            row = rng.random(shape[1]) * (rng.random(shape[1]) < 0.5)
            row *= rng.choice([1.0, 1.0, 0.6]) / (row.sum() or 1.0)
            row[(row == 0) & (rng.random(shape[1]) < 0.5)] = np.nan
        weights[bar] = row
    return weights


def first_bars(tape, bars):
    return replace(tape, **{name: getattr(tape, name)[:bars] for name in (*TABLES, "dates", "cash_rate")})


def reordered(tape, columns):
    tables = {name: np.ascontiguousarray(getattr(tape, name)[:, columns]) for name in TABLES}
    return replace(tape, symbols=tuple(tape.symbols[column] for column in columns), **tables)


def without_income(tape):
    return replace(tape, dividend=np.zeros_like(tape.dividend), cash_rate=np.zeros_like(tape.cash_rate))
