"""Events planted in a known series come back as its true returns and fills, or as a named fault, from every vendor."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.feed import Feed
from rdco_assets.data.join import join
from rdco_assets.data.quality import inspect
from rdco_assets.data.readers import ReadOptions, read_content
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import statement
from rdco_assets_tests.support import DATES, planted_rows

BARS = 160
DAYS = DATES[6000 : 6000 + BARS]
INDEX = planted_rows(0.0, 0, DAYS)
PRICES = ("open", "high", "low", "close")


@dataclass
class Stock:
    """`true` and `printed` are in the shares of each day, as are `cash` and the `gain` that is part of it."""

    returns: np.ndarray
    true: pl.DataFrame
    printed: pl.DataFrame
    cash: np.ndarray
    gain: np.ndarray
    split: np.ndarray
    halted: np.ndarray
    false_close: np.ndarray

    def head(self, bars):
        return Stock(*(values[:bars] for values in vars(self).values()))

    @property
    def later_splits(self):
        return np.append(self.split[:0:-1].cumprod()[::-1], 1)

    def factor(self, cash):
        """Yahoo's, from the true closes."""
        step = 1 - cash[1:] * self.split[1:] / self.true["close"].to_numpy()[:-1]
        return np.append(step[::-1].cumprod()[::-1], 1)

    def bars(self, scale):
        return self.printed.with_columns(pl.col(PRICES) * scale, (pl.col("volume") / scale).round())


def planted(seed):
    random = np.random.default_rng(seed)
    deviation = random.uniform(0.004, 0.02)
    returns = random.standard_t(5, BARS) * deviation * 0.77
    paid, gain, split, halted = np.zeros(BARS), np.zeros(BARS), np.ones(BARS), np.zeros(BARS, bool)
    volume = random.lognormal(13, 0.3, BARS)
    bar = iter(random.permutation(np.arange(12, BARS - 6, 8)))
    for _ in range(3):
        paid[next(bar)] = random.uniform(0.002, 0.015)
    paid[next(bar)] = random.uniform(0.1, 0.7)
    paid[fund := next(bar)] = random.uniform(0.08, 0.2)
    gain[fund] = paid[fund] * random.uniform(0.7, 0.95)
    split[next(bar)] = random.choice([2, 3, 4, 10, 0.5, 0.1])
    split[both := next(bar)], paid[both] = 2, 0.01
    halted[(first := next(bar)) : (reopening := first + random.integers(1, 4))] = True
    returns[halted], returns[reopening], volume[reopening] = 0, random.uniform(-0.3, 0.3), 8 * volume[reopening]
    returns[crash := next(bar)] = -0.4
    volume[crash] *= 20

    close = 2000 * np.cumprod((1 + returns) * (1 - paid) / split)
    cash = close / (1 - paid) * paid
    opening = close * np.exp(random.normal(0, deviation, BARS) * ~halted)
    wicks = np.exp(np.abs(random.normal(0, deviation / 2, (2, BARS))) * ~halted)
    high, low = np.maximum(opening, close) * wicks[0], np.minimum(opening, close) / wicks[1]
    volume = np.where(halted, random.choice([0, 300]), volume) * split.cumprod()
    true = pl.DataFrame({"date": DAYS, "open": opening, "high": high, "low": low, "close": close, "volume": volume})

    wrong, false_close = {name: true[name].to_numpy().copy() for name in PRICES}, np.zeros(BARS, bool)
    wrong["open"][next(bar)] *= random.choice([0.001, 0.1, 0.5, 2, 10])
    wrong["high"][next(bar)] *= random.choice([2, 10])
    wrong["low"][next(bar)] *= random.choice([0.001, 0.5])
    false_close[next(bar)], size = seed % 3 == 0, random.choice([0.4, 3, 100])
    wrong["high"], wrong["low"] = np.maximum(wrong["high"], wrong["open"]), np.minimum(wrong["low"], wrong["open"])
    printed = true.with_columns(**{name: np.where(false_close, size, 1) * wrong[name] for name in PRICES})
    return Stock(returns, true, printed, cash, close / (1 - paid) * gain, split, halted, false_close)


def yahoo(stock, adjusted_by=None):
    rows = stock.bars(1 / stock.later_splits)
    factor = stock.factor(stock.cash if adjusted_by is None else adjusted_by)
    return rows.with_columns((pl.col("close") * factor).alias("Adj Close")), None


def yfinance(stock, dividends=None, adjusted_by=None):
    dividends = stock.cash - stock.gain if dividends is None else dividends
    actions = {
        "Dividends": dividends / stock.later_splits,
        "Stock Splits": np.where(stock.split == 1, 0, stock.split),
        "Capital Gains": stock.gain / stock.later_splits,
    }
    return yahoo(stock, adjusted_by)[0].with_columns(**actions), None


def tiingo(stock):
    adjusted = np.cumprod(1 + stock.returns) * stock.printed["close"] / stock.true["close"]
    adjusted = adjusted * stock.printed["close"][-1] / adjusted[-1]
    return stock.printed.with_columns(adjClose=adjusted, divCash=stock.cash, splitFactor=stock.split), None


def stooq(stock):
    return stock.bars(stock.factor(stock.cash) / stock.later_splits), "total"


def in_cents_at_first(stock):
    return stooq(stock)[0].select("date", pl.col("close") * np.where(np.arange(len(stock.cash)) < 8, 100, 1)), "total"


SOUND = {
    "yahoo's csv": yahoo,
    "yfinance": yfinance,
    "yfinance, gain counted twice": lambda stock: yfinance(stock, stock.cash, stock.cash + stock.gain),
    "yfinance, gain not adjusted for": lambda stock: yfinance(stock, adjusted_by=stock.cash - stock.gain),
    "yfinance, nothing adjusted for": lambda stock: yfinance(stock, adjusted_by=0 * stock.cash),
    "tiingo": tiingo,
    "tiingo's raw columns": lambda stock: (tiingo(stock)[0].drop("adjClose"), None),
    "stooq": stooq,
    "closes alone": lambda stock: (stooq(stock)[0].select("date", "close"), "total"),
}
BROKEN = {
    "raw prices with no splits": lambda stock: (stock.printed.with_columns(dividend=stock.cash), "split"),
    "dividends in cents": lambda stock: yfinance(stock, 100 * stock.cash),
    "prices in cents at first": in_cents_at_first,
    "dividends listed beside prices that have them": lambda stock: (
        stooq(stock)[0].with_columns(dividend=stock.cash / stock.later_splits * stock.factor(stock.cash)),
        "split",
    ),
}


def imported(stock, vendor):
    """An early download, and a later one that overlaps it. The series' rows, or the fault."""

    def download(bars):
        frame, basis = vendor(stock.head(bars))
        return read_content(frame.write_csv(float_precision=5).encode(), "A.csv", ReadOptions(basis=basis))[0]

    try:
        early, whole = download(BARS - 30), download(BARS)
    except DataError as error:
        if not re.search(r"line \d+: the .* of A on \d{4}-\d\d-\d\d", str(error)):
            raise
        return str(error)
    rows = join(early, whole).rows
    return "; ".join(inspect("A", rows).faults) or rows


def tape_of(rows):
    return Feed.of({"A": rows, "IDX": INDEX}, DAYS[-1], "IDX", 0.0).surface(["A"], 1).tape


def check_returns(stock, rows):
    close, dividend = tape_of(rows).close[:, 0], tape_of(rows).dividend[:, 0]
    growth, true = (close + dividend)[1:] / close[:-1], 1 + stock.returns[1:]
    # The true close behind a false one is unknown, so its return comes with the next bar's.
    for bar in np.flatnonzero(stock.false_close):
        true[bar - 1 : bar + 1] = 1, true[bar - 1] * true[bar]
    # A price that has a dividend in it has reinvested it a day early, at the last close.
    early = (stock.cash / stock.true["close"].to_numpy() * np.abs(stock.returns))[1:] * (dividend[1:] == 0)
    assert (np.abs(growth / true - 1) <= 1e-4 + 1.1 * early).all()


def check_fills(stock, rows):
    tape = tape_of(rows)
    scale = rows["close"].to_numpy() / stock.printed["close"].to_numpy()
    low, high = (stock.true[name].to_numpy() * scale for name in ("low", "high"))
    for offset, first in ((0, 0), (0, 1), (1000, 0), (1000, 1)):
        weights = (np.arange(BARS) % 2 == first) * 0.2
        fills = statement(tape, weights[:, None], "daily", EngineSettings(limit_offset_bps=offset), 1)
        assert len(fills.bars) > 20
        assert ((fills.prices > low[fills.bars] * 0.9999) & (fills.prices < high[fills.bars] * 1.0001)).all()
        if rows["open"].count():  # From closes alone, a halt is a day with no move.
            assert not stock.halted[fills.bars].any()


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 20), marks=pytest.mark.slow)], ids=str)
@pytest.mark.parametrize("vendor", SOUND | BROKEN)
def test_every_vendor_gives_the_true_returns_and_fills_or_a_named_fault(vendor, seeds):
    outcomes = Counter()
    for seed in seeds:
        found = imported(stock := planted(seed), (SOUND | BROKEN)[vendor])
        if not isinstance(found, str):
            check_returns(stock, found)
            check_fills(stock, found)
        outcomes[isinstance(found, str), bool(stock.false_close.any())] += 1
    # Only a false close may cost a sound file its symbol.
    assert outcomes[True, False] == 0 if vendor in SOUND else outcomes[False, False] == 0
