"""The built-in null tests, which check that the structure a family trades on is in the data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rdco_assets.core.distributions import normal_cdf, student_cdf
from rdco_assets.core.market import Market
from rdco_assets.core.units import BARS_PER_YEAR, Floats

MONTH_BARS = 21


@dataclass(frozen=True)
class NullResult:
    """What `Strategy.null_test` returns: whether the structure that a strategy trades on is in the data.

    Parameters
    ----------
    claim : str
        What was looked for, such as "VR(63) > 1".
    statistic : float or None
        What was measured. If it is None or not finite, Gate 0 fails whatever `holds` says.
    p_value : float or None
        One-sided. It is only reported, since gating on it would cost most of the power.
    holds : bool
        Whether the statistic points the claimed way. A test that you write fails Gate 0 unless it does.

    Examples
    --------
    On a `market` in which A returns 100%, 50% and -50%:

    >>> mean = float(market.returns["A"].mean())
    >>> NullResult("mean return > 0", round(mean, 2), None, holds=mean > 0)
    NullResult(claim='mean return > 0', statistic=0.33, p_value=None, holds=True)
    """

    claim: str
    statistic: float | None
    p_value: float | None
    holds: bool


def variance_ratio(log_prices: Floats, lags: int) -> tuple[float, float]:
    """The variance ratio VR(lags), and its z-score under heteroskedasticity.

    VR is the variance of `lags`-bar returns over `lags` times that of one-bar returns, overlapping and de-biased.
    Lo and MacKinlay (1988), "Stock Market Prices Do Not Follow Random Walks". arch gives the same figures, but takes
    longer to import than a whole sweep does to run.
    """
    bars = len(log_prices) - 1
    drift = (log_prices[-1] - log_prices[0]) / bars
    squares = (np.diff(log_prices) - drift) ** 2
    long_squares = (log_prices[lags:] - log_prices[:-lags] - lags * drift) ** 2
    ratio = long_squares.sum() / (lags * (bars - lags + 1) * (1 - lags / bars)) / (squares.sum() / (bars - 1))
    clustering = sum((1 - lag / lags) ** 2 * (squares[lag:] @ squares[:-lag]) for lag in range(1, lags))
    return float(ratio), float((ratio - 1) * squares.sum() / (2 * np.sqrt(clustering)))


def trend(market: Market) -> NullResult:
    """Test that VR(63) > 1: quarterly moves are larger than independent days would make them."""
    return _pooled_variance_ratio(market, lags=63, sign=1)


def reversion(market: Market) -> NullResult:
    """Test that VR(5) < 1: weekly moves are smaller than independent days would make them."""
    return _pooled_variance_ratio(market, lags=5, sign=-1)


def cross_section(market: Market) -> NullResult:
    """Test that symbols' ranks by the last year's return, less its last month, predict the next month's ranks."""
    claim = "rank correlation > 0"
    close = market.close
    past = close.shift(MONTH_BARS) / close.shift(BARS_PER_YEAR)
    ahead = close.shift(-MONTH_BARS) / close
    both = past.notna() & ahead.notna() & market.members
    past_rank, ahead_rank = (f.where(both).iloc[BARS_PER_YEAR::MONTH_BARS].rank(axis=1) for f in (past, ahead))
    varied = (past_rank.nunique(axis=1) > 1) & (ahead_rank.nunique(axis=1) > 1)
    if varied.sum() < 3:
        return NullResult(claim, None, None, holds=False)
    correlations = past_rank[varied].corrwith(ahead_rank[varied], axis=1).to_numpy()
    mean, error = float(correlations.mean()), float(correlations.std(ddof=1) / np.sqrt(len(correlations)))
    p_value = student_cdf(-mean / error, len(correlations) - 1) if error > 0 else None
    return NullResult(claim, mean, p_value, holds=mean > 0)


def _pooled_variance_ratio(market: Market, lags: int, sign: int) -> NullResult:
    """Average the symbols' variance ratios and z-scores by length of history, as one series: they move together."""
    claim = f"VR({lags}) {'>' if sign > 0 else '<'} 1"
    results, lengths = [], []
    for prices in market.inputs.close.T:
        log_prices = np.log(prices[np.isfinite(prices)])
        if len(log_prices) > 4 * lags and np.diff(log_prices).std() > 1e-10:
            results.append(variance_ratio(log_prices, lags))
            lengths.append(len(log_prices))
    if not results:
        return NullResult(claim, None, None, holds=False)
    ratio, z_score = (float(mean) for mean in np.average(results, axis=0, weights=lengths))
    p_value = normal_cdf(-sign * z_score) if np.isfinite(z_score) else None
    return NullResult(claim, ratio, p_value, holds=sign * (ratio - 1) > 0)


FAMILY_TESTS: dict[str, Callable[[Market], NullResult]] = {
    "trend": trend,
    "reversion": reversion,
    "cross_section": cross_section,
}
