"""Risk parity, unlevered: at each month's end, weight each asset by the inverse of its volatility.

Volatility is that of the last 36 monthly returns over cash. The funds stand in for stocks, bonds, credit and
commodities. Asness, Frazzini and Pedersen (2012), "Leverage Aversion and Risk Parity", Financial Analysts
Journal 68(1).

For rdco.toml. It starts once the youngest fund has 36 months:

    [surfaces.risk_parity]
    symbols = ["SPY", "IEF", "LQD", "DBC"]
    start = 2009-03-02
    strategies = ["risk_parity"]
"""

from dataclasses import dataclass

import pandas as pd

from rdco_assets import Market, Metadata, NullResult, Strategy


def monthly_excess_returns(market: Market) -> pd.DataFrame:
    month_ends = market.sessions_left_in_month == 0
    cash = (1 + market.cash_rate).cumprod()
    return market.close[month_ends].pct_change().sub(cash[month_ends].pct_change(), axis=0)


@dataclass(frozen=True)
class RiskParity(Strategy):
    months: int = 36

    metadata = Metadata(
        family="allocation",
        name="risk_parity",
        economic_prior="Investors who cannot borrow overpay for risky assets, so safe ones earn more for their risk.",
        prior_strength="med",
    )
    horizons = ["month-end"]
    min_symbols = 2

    def weights(self, market: Market) -> pd.DataFrame:
        volatility = monthly_excess_returns(market).rolling(self.months).std()
        inverse = (1 / volatility.where(volatility > 0)).reindex(market.dates, method="ffill").where(market.members)
        return inverse.div(inverse.sum(axis=1), axis=0)

    def null_test(self, market: Market) -> NullResult:
        excess = monthly_excess_returns(market)
        correlation = float(excess.std().corr(excess.mean() / excess.std()))
        return NullResult("correlation of volatility with Sharpe ratio < 0", correlation, None, holds=correlation < 0)
