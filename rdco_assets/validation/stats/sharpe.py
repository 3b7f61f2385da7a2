"""The Sharpe ratio, how far it can be trusted, and the plain measures shown beside it.

Units are per bar unless a name says annual. `returns` are simple daily returns; pass returns over cash, or residual
returns, wherever a Sharpe ratio is taken. No function returns NaN, because `NaN < threshold` is false and would slip
through a gate: a figure that the data cannot give is None, and an argument outside its domain raises `ValueError`.

Papers: Bailey and López de Prado, "The Sharpe Ratio Efficient Frontier" (2012) and "The Deflated Sharpe Ratio" (2014);
Lo, "The Statistics of Sharpe Ratios" (2002).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rdco_assets.core.distributions import normal_cdf, normal_quantile
from rdco_assets.core.units import BARS_PER_YEAR, Floats

MIN_BARS = 4
AUTOCORRELATION_LAGS = 10

# A return is a ratio near 1, less 1, so it carries about 1e-16 of rounding however small it is.
ROUNDING_NOISE = 1e-12


@dataclass(frozen=True)
class Moments:
    """What the distribution of a Sharpe ratio's estimate depends on.

    `kurtosis` is raw (3 for a normal). `bars` may be replaced by `effective_bars` to allow for autocorrelation.
    """

    sharpe: float
    skewness: float
    kurtosis: float
    bars: float

    def __post_init__(self) -> None:
        _require_finite(self.sharpe, self.skewness, self.kurtosis, self.bars)


def moments(returns: Floats) -> Moments | None:
    """Mean over sample standard deviation, with skewness and kurtosis from plain central moments.

    None if there are fewer than `MIN_BARS` returns, if any is not finite, or if they are constant up to rounding.
    """
    if (spread := _spread(returns)) is None:
        return None
    scores, bars = spread.centred * (1 / spread.deviation), len(returns)
    squares = scores * scores
    return Moments(
        sharpe=spread.sharpe,
        skewness=float(squares @ scores) / bars,
        kurtosis=float(squares @ squares) / bars,
        bars=float(bars),
    )


def annual(sharpe: float, per_year: float = BARS_PER_YEAR) -> float:
    """A per-bar Sharpe ratio in annual units: SR * sqrt(bars a year)."""
    if math.isnan(sharpe):
        raise ValueError("A Sharpe ratio cannot be NaN.")
    return sharpe * math.sqrt(per_year)


def annual_sharpe(excess_returns: Floats, per_year: float = BARS_PER_YEAR) -> float | None:
    """The annual Sharpe ratio of returns over cash, or None where `moments` is."""
    found = _spread(excess_returns)
    return None if found is None else annual(found.sharpe, per_year)


def effective_bars(returns: Floats) -> float:
    """How many independent bars the returns are worth, never more than there are.

        T_eff = T / max(1, 1 + 2 * sum over l = 1..10 of (1 - l/11) * rho_l)

    rho_l is the sample autocorrelation at lag l, under the Bartlett weights of Newey and West (1987). It is T where
    `moments` is None.
    """
    if (spread := _spread(returns)) is None:
        return float(len(returns))
    centred, bars = spread.centred, len(returns)
    inflation = 1 + 2 * sum(
        (1 - lag / (AUTOCORRELATION_LAGS + 1)) * float(centred[lag:] @ centred[:-lag]) / bars / spread.deviation**2
        for lag in range(1, AUTOCORRELATION_LAGS + 1)
    )
    return bars / max(1.0, inflation)


def probabilistic_sharpe(moments: Moments, benchmark: float = 0.0) -> float:
    """The probability that the true Sharpe ratio is above `benchmark` (Bailey and López de Prado 2012).

        PSR = Phi((SR - SR*) * sqrt(T - 1) / sqrt(D)),   D = 1 - skewness * SR + (kurtosis - 1) / 4 * SR^2

    It lies in [0, 1].
    """
    return normal_cdf(sharpe_statistic(moments, benchmark))


def sharpe_statistic(moments: Moments, benchmark: float = 0.0) -> float:
    """z, the Sharpe ratio's lead over `benchmark` in standard errors, of which PSR is the normal probability."""
    _require_finite(benchmark)
    return (moments.sharpe - benchmark) * math.sqrt(max(moments.bars - 1, 0) / _dispersion(moments))


def expected_maximum(trials: int) -> float:
    """The expected best of `trials` independent standard normal draws (Bailey and López de Prado 2014).

        E(N) = (1 - gamma) * Phi^-1(1 - 1/N) + gamma * Phi^-1(1 - 1/(N e)),   E(1) = 0

    gamma is the Euler-Mascheroni constant.
    """
    if trials == 1:
        return 0.0
    if not 2 <= trials < math.inf:
        raise ValueError(f"trials must be a count of at least 1, not {trials}.")
    # Phi^-1(1 - p) is -Phi^-1(p), which keeps its precision for a small p.
    return -float(
        (1 - np.euler_gamma) * normal_quantile(1 / trials) + np.euler_gamma * normal_quantile(1 / (trials * math.e))
    )


def luck_threshold(trials: int, variance: float) -> float:
    """The Sharpe ratio expected of the best of `trials` worthless strategies: SR0 = sqrt(V) * E(N).

    `variance` is that of one trial's per-bar Sharpe ratio (Bailey and López de Prado 2014).
    """
    if not 0 <= variance < math.inf:
        raise ValueError(f"variance must be finite and not negative, not {variance}.")
    return math.sqrt(variance) * expected_maximum(trials)


def deflated_sharpe(moments: Moments, trials: int, variance: float) -> float:
    """DSR = PSR(SR0): a probability, where 0.5 is as good as the luckiest noise (Bailey and López de Prado 2014)."""
    return probabilistic_sharpe(moments, luck_threshold(trials, variance))


def min_track_record(moments: Moments, benchmark: float = 0.0, confidence: float = 0.95) -> float:
    """The bars at which PSR would reach `confidence` (Bailey and López de Prado 2012).

        MinTRL = 1 + D * (Phi^-1(confidence) / (SR - SR*))^2

    It is infinite unless SR > SR*.
    """
    _require_finite(benchmark)
    if not 0.5 <= confidence < 1:
        raise ValueError(f"confidence must be at least 0.5 and under 1, not {confidence}.")
    if moments.sharpe <= benchmark:
        return math.inf
    ratio = normal_quantile(confidence) / (moments.sharpe - benchmark)
    return 1 + _dispersion(moments) * ratio * ratio


def annual_standard_error(bars: float) -> float:
    """The standard error of an annual Sharpe ratio from daily bars: sqrt(252 / T), infinite with none.

    This is Lo's (2002) formula without its SR^2 / 2 term, which is negligible per day.
    """
    return math.sqrt(BARS_PER_YEAR / bars) if bars > 0 else math.inf


def annual_growth(returns: Floats, per_year: float = BARS_PER_YEAR) -> float:
    """Compound growth a year, as a fraction: prod(1 + r)^(252 / T) - 1. It is 0 with no returns and -1 after ruin."""
    with np.errstate(over="ignore"):
        return float(np.expm1(_log_growth(returns).sum() * per_year / max(len(returns), 1)))


def max_drawdown(returns: Floats) -> float:
    """The deepest fall of wealth from its running peak, between -1 and 0. The starting capital counts as a peak."""
    log_wealth = np.concatenate(([0.0], _log_growth(returns).cumsum()))
    return float(np.expm1((log_wealth - np.fmax.accumulate(log_wealth)).min()))


class _Spread(NamedTuple):
    """The returns less their mean, the root mean square of those, and the mean over the sample deviation."""

    centred: Floats
    deviation: float
    sharpe: float


def _spread(returns: Floats) -> _Spread | None:
    if len(returns) < MIN_BARS:
        return None
    with np.errstate(invalid="ignore", over="ignore"):
        mean = float(returns.sum()) / len(returns)
        centred = returns - mean
        deviation = math.sqrt(float(centred @ centred) / len(returns))
    if not ROUNDING_NOISE * max(1.0, abs(mean)) < deviation < math.inf:
        return None
    return _Spread(centred, deviation, mean / deviation * math.sqrt((len(returns) - 1) / len(returns)))


def _dispersion(moments: Moments) -> float:
    """D, the variance of the estimate times T - 1. Returns that take only two values can bring it down to zero."""
    sharpe = moments.sharpe
    return max(1 - moments.skewness * sharpe + (moments.kurtosis - 1) / 4 * sharpe * sharpe, ROUNDING_NOISE)


def _log_growth(returns: Floats) -> Floats:
    """The log of each bar's growth. Minus infinity for a total loss."""
    if not np.isfinite(returns).all():
        raise ValueError("Every return must be finite.")
    with np.errstate(divide="ignore"):
        return np.log1p(np.maximum(returns, -1.0))


def _require_finite(*numbers: float) -> None:
    if not all(map(math.isfinite, numbers)):
        raise ValueError(f"Expected finite numbers, not {numbers}.")
