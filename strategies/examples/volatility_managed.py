"""Volatility-managed stocks: at each month's end, hold a constant divided by that month's variance, at most 100%.

The constant gives the uncapped rule the volatility of buying and holding. The paper sets it from the whole sample; here
it is fitted each year on the past alone (mode B). Moreira and Muir (2017), "Volatility-Managed Portfolios", Journal of
Finance 72(4).

For rdco.toml:

    [surfaces.volatility_managed]
    symbols = ["SPY"]
    strategies = ["volatility_managed"]
"""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from rdco_assets import Market, Metadata, NullResult, Strategy, indicators

FEWEST_DAYS = 15  # A month with fewer has been cut short, and its variance is left out.


def months(market: Market) -> pd.DataFrame:
    """By month: the members' return over cash, and the realised variance of the month before."""
    daily = market.returns.mean(axis=1) - market.cash_rate
    by_month = daily.groupby(market.dates.to_period("M"))
    variance = (by_month.var(ddof=0) * by_month.count()).where(by_month.count() >= FEWEST_DAYS)
    return pd.DataFrame({"excess": by_month.sum(), "variance": variance.shift(1, freq="M")}).dropna()


@dataclass(frozen=True)
class VolatilityManaged(Strategy):
    constant: float = 0.0  # Set by `fit`.

    metadata = Metadata(
        family="volatility_timing",
        name="volatility_managed",
        economic_prior="Volatility lasts but expected returns hardly rise with it, so risk pays less after a storm.",
        prior_strength="med",
    )
    horizons = ["month-end"]
    mode = "B"

    def fit(self, past: Market) -> Self:
        history = months(past)
        return replace(self, constant=float(history["excess"].std() / (history["excess"] / history["variance"]).std()))

    def weights(self, market: Market) -> pd.DataFrame:
        daily, month = market.returns.mean(axis=1) - market.cash_rate, market.dates.to_period("M")
        days = daily.notna().groupby(month).cumsum()
        variance = (daily**2).groupby(month).cumsum() - daily.groupby(month).cumsum() ** 2 / days  # The month so far.
        exposure = (self.constant / variance.where(days >= FEWEST_DAYS)).clip(0, 1).ffill()
        return indicators.equal_slots(market, market.members).mul(exposure, axis=0)

    def null_test(self, market: Market) -> NullResult:
        history = months(market)
        calm = history["variance"] < history["variance"].median()
        after_calm, after_storm = (history["excess"][half] for half in (calm, ~calm))
        gap = float(after_calm.mean() / after_calm.std() ** 2 - after_storm.mean() / after_storm.std() ** 2)
        return NullResult("return over variance after calm months, less after others > 0", gap, None, holds=gap > 0)
