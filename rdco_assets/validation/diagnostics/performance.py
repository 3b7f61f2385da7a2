"""The figures of a tear sheet that follow from daily returns alone. None of them is gated."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from rdco_assets.core.units import BARS_PER_YEAR, Dates, Floats
from rdco_assets.validation.measure.episodes import drawdown_spans
from rdco_assets.validation.stats.sharpe import annual_growth, annual_sharpe, max_drawdown

ROLLING_BARS = BARS_PER_YEAR
# Under this daily deviation, a window is one that was spent in cash. It is above the rounding of a running sum.
FLAT = 1e-7


@dataclass(frozen=True)
class Drawdown:
    """From the close of `peak` to that of `trough`, and back to the peak's level, if that came, at `recovery`.

    A fall from the starting capital has the first date as its `peak`.
    """

    depth: float
    peak: date
    trough: date
    recovery: date | None
    bars_down: int
    bars_under: int


@dataclass(frozen=True)
class Performance:
    """Growth and volatility are a year's, and the ratios annual and over cash."""

    growth: float
    volatility: float
    sharpe: float | None
    sortino: float | None
    max_drawdown: float
    longest_drawdown_bars: int
    worst_month: float
    months_up: float

    @classmethod
    def of(cls, returns: Floats, cash: Floats, dates: Dates, per_year: float = BARS_PER_YEAR) -> "Performance":
        excess, months = returns - cash, np.array(list(period_returns(returns, dates, "M").values()))
        downside = math.sqrt(float(np.mean(np.minimum(excess, 0.0) ** 2)))
        return cls(
            growth=annual_growth(returns, per_year),
            volatility=float(returns.std(ddof=1)) * math.sqrt(per_year),
            sharpe=annual_sharpe(excess, per_year),
            sortino=float(excess.mean()) / downside * math.sqrt(per_year) if downside > FLAT else None,
            max_drawdown=max_drawdown(returns),
            longest_drawdown_bars=max((fall.bars_under for fall in drawdowns(returns, dates)), default=0),
            worst_month=float(months.min()),
            months_up=float((months > 0).mean()),
        )


def underwater(returns: Floats) -> Floats:
    """At each close, the fall from the highest so far. The starting capital counts as a peak."""
    wealth = np.cumprod(1 + returns)
    under: Floats = wealth / np.maximum(np.maximum.accumulate(wealth), 1.0) - 1
    return under


def drawdowns(returns: Floats, dates: Dates) -> list[Drawdown]:
    """Every fall from a record high, deepest first."""
    under, falls = underwater(returns), []
    highs = np.flatnonzero(under >= 0)
    for first, end in drawdown_spans(returns, 0.0):
        back = next(iter(highs[np.searchsorted(highs, end) :]), None)
        peak, trough, recovery = dates[max(first - 1, 0)], dates[end - 1], None if back is None else dates[back].item()
        bars_under = int(len(returns) if back is None else back + 1) - first
        falls.append(Drawdown(float(under[end - 1]), peak.item(), trough.item(), recovery, end - first, bars_under))
    return sorted(falls, key=lambda fall: fall.depth)


def period_sums(values: Floats, dates: Dates, unit: str) -> dict[date, float]:
    """By the first day of each calendar month ("M") or year ("Y")."""
    periods, starts = np.unique(dates.astype(f"datetime64[{unit}]"), return_index=True)
    return dict(zip(periods.tolist(), np.add.reduceat(values, starts).tolist(), strict=True))


def period_returns(returns: Floats, dates: Dates, unit: str) -> dict[date, float]:
    """Compounded over each of those periods."""
    with np.errstate(divide="ignore"):
        return {period: math.expm1(total) for period, total in period_sums(np.log1p(returns), dates, unit).items()}


def rolling_sharpe(excess_returns: Floats) -> Floats:
    """Annual, over the year to each bar. NaN in the first year, and where the returns do not vary."""
    window = pd.Series(excess_returns).rolling(ROLLING_BARS)
    deviation = window.std()
    return (window.mean() / deviation.where(deviation > FLAT)).to_numpy() * math.sqrt(BARS_PER_YEAR)


def rolling_beta(excess_returns: Floats, index_excess: Floats) -> Floats:
    """The slope on the index alone, over the year to each bar."""
    window = pd.Series(index_excess).rolling(ROLLING_BARS)
    variance = window.var()
    return (window.cov(pd.Series(excess_returns)) / variance.where(variance > FLAT**2)).to_numpy()
