"""The turn of the month: hold stocks on each month's last trading day and the next month's first three.

Weights decided at a close are traded on the next bar, so they are set one session before each of those days.
McConnell and Xu (2008), "Equity Returns at the Turn of the Month", Financial Analysts Journal 64(2).

For rdco.toml:

    [surfaces.turn_of_month]
    symbols = ["SPY"]
    strategies = ["turn_of_month"]
"""

from dataclasses import dataclass

import pandas as pd

from rdco_assets import Market, Metadata, NullResult, Strategy, indicators


@dataclass(frozen=True)
class TurnOfMonth(Strategy):
    last_days: int = 1
    first_days: int = 3

    metadata = Metadata(
        family="calendar",
        name="turn_of_month",
        economic_prior="Wages, pensions and coupons are paid as the month turns, and are invested whatever the price.",
        prior_strength="low",
    )
    horizons = ["daily"]

    def turn_is_next(self, market: Market) -> "pd.Series[bool]":
        """True at each close whose next session is one of the days to hold."""
        left = market.sessions_left_in_month
        day_of_month = left.groupby(market.dates.to_period("M")).cumcount() + 1
        return (left <= self.last_days) | (day_of_month < self.first_days)

    def weights(self, market: Market) -> pd.DataFrame:
        return indicators.equal_slots(market, market.members.mul(self.turn_is_next(market), axis=0))

    def null_test(self, market: Market) -> NullResult:
        returns, turn = market.returns.mean(axis=1), self.turn_is_next(market).shift(1, fill_value=False)
        gap = 10_000 * float(returns[turn].mean() - returns[~turn].mean())
        return NullResult("basis points a day at the turn, less other days' > 0", gap, None, holds=gap > 0)
