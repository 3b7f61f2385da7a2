"""A Markov volatility-regime overlay: hold the surface, and cut exposure while turbulence is likely to last."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc, xlogy

from rdco_assets import Market, Metadata, NullResult, Strategy, indicators

STATES = ("calm", "normal", "stressed", "crisis")
TURBULENT = slice(2, None)
# Where one state ends and the next begins, as percentiles of the history so far.
EDGES = (0.50, 0.80, 0.95)
WINDOW = 21
# Each row of the transition matrix starts as this many imagined days, which rule until a rare state has its own.
PRIOR_DAYS = 20
PRIOR = np.array([[18, 2, 0, 0], [1, 18, 1, 0], [0, 1, 18, 1], [0, 0, 2, 18]]) / 20
CALM_BARS_TO_RETURN = 5


def states(market: Market) -> NDArray[np.int64]:
    """Each day's state, or -1 before it is known: the rank so far of realised volatility, averaged with VIX's."""

    def compute() -> NDArray[np.int64]:
        gauges = [market.returns.mean(axis=1).rolling(WINDOW).std()]
        if market.has_feature("vix"):
            gauges.append(market.feature("vix"))
        level = pd.concat([gauge.expanding(3 * WINDOW).rank(pct=True) for gauge in gauges], axis=1).mean(axis=1)
        return np.where(level.isna(), -1, np.digitize(level, EDGES))

    return market.cached(states, compute)


def transitions(path: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each day, the count of each move from one state to another, up to and including that day."""
    moves = np.zeros((len(path), len(STATES), len(STATES)))
    days = np.flatnonzero((path[:-1] >= 0) & (path[1:] >= 0)) + 1
    moves[days, path[days - 1], path[days]] = 1
    return moves.cumsum(axis=0)


def turbulence_ahead(market: Market, bars: int) -> "pd.Series[float]":
    """The chance of a stressed or crisis state `bars` from now, under the matrix as it could be estimated each day."""
    path = states(market)
    counts = transitions(path) + PRIOR_DAYS * PRIOR
    ahead = np.linalg.matrix_power(counts / counts.sum(axis=2, keepdims=True), bars)
    chance = ahead[np.arange(len(path)), path, TURBULENT].sum(axis=1)
    return pd.Series(np.where(path < 0, 0.0, chance), index=market.dates)


def persistence(path: NDArray[np.int64]) -> NullResult:
    """Whether a Markov chain fits better than independent draws, and its states last longer than those would.

    The likelihood ratio has to pass its degrees of freedom, which is its mean under independence. The dwell ratio is
    the mean length of a stay over what independent draws with the same shares would give.
    """
    counts = transitions(path)[-1]
    leaving, entering = counts.sum(axis=1), counts.sum(axis=0)
    freedom = (np.count_nonzero(leaving) - 1) * (np.count_nonzero(entering) - 1)
    changes = counts.sum() - np.trace(counts)
    if freedom < 1 or changes == 0:
        return NullResult("at least two volatility states", None, None, holds=False)
    independent = np.outer(leaving, entering) / counts.sum()
    likelihood_ratio = 2 * float((xlogy(counts, counts) - xlogy(counts, independent)).sum())
    dwell_ratio = float((counts.sum() - np.trace(independent)) / changes)
    return NullResult(
        f"a likelihood ratio above {freedom} (it is {likelihood_ratio:.1f}) and a dwell ratio > 1",
        dwell_ratio,
        float(chdtrc(freedom, max(likelihood_ratio, 0.0))),
        holds=bool(likelihood_ratio > freedom and dwell_ratio > 1),
    )


@dataclass(frozen=True)
class Markov(Strategy):
    ahead: int = 21
    tolerance: float = 0.35  # Exposure is cut once turbulence `ahead` bars from now is likelier than this.
    floor: float = 0.5  # The exposure that is kept.

    metadata = Metadata(
        family="regime",
        name="markov",
        version=1,
        sleeve="overlay",
        economic_prior="Volatility clusters and returns do not rise with it, so risk is worst paid in turbulence.",
        prior_strength="high",
    )
    param_space = {"ahead": [5, 21], "tolerance": [0.2, 0.35, 0.5], "floor": [0.0, 0.5]}
    optional_features = ("vix",)

    def weights(self, market: Market) -> pd.DataFrame:
        chance = market.cached((turbulence_ahead, self.ahead), lambda: turbulence_ahead(market, self.ahead))
        alarmed = chance.rolling(CALM_BARS_TO_RETURN, min_periods=1).max() > self.tolerance
        return indicators.fully_invested(market, market.members).mul(np.where(alarmed, self.floor, 1.0), axis=0)

    def null_test(self, market: Market) -> NullResult:
        # Overlapping windows persist whatever the market does, so the test takes one state from each window.
        return market.cached(persistence, lambda: persistence(states(market)[::WINDOW]))

    def regimes(self, market: Market) -> "pd.Series[str]":
        return pd.Series(pd.Categorical.from_codes(states(market), pd.Index(STATES)), index=market.dates)
