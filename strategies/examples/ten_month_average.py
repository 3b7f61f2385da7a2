"""The ten-month average: at each month's end, hold each asset that closes above its average, and else cash.

The average is of the last ten month-end closes, and each asset has an equal share. The funds stand in for US stocks,
foreign stocks, ten-year Treasuries, commodities and real estate. Faber (2007), "A Quantitative Approach to Tactical
Asset Allocation", Journal of Wealth Management 9(4).

For rdco.toml. It starts once the youngest fund has ten months:

    [surfaces.ten_month_average]
    symbols = ["SPY", "EFA", "IEF", "DBC", "VNQ"]
    start = 2006-12-01
    strategies = ["ten_month_average"]
"""

from dataclasses import dataclass

import pandas as pd

from rdco_assets import Market, Metadata, Strategy, indicators


@dataclass(frozen=True)
class TenMonthAverage(Strategy):
    months: int = 10

    metadata = Metadata(
        family="trend",
        name="ten_month_average",
        economic_prior="Bad news sinks in slowly, so an asset below its long average earns less and swings more.",
        prior_strength="med",
    )
    horizons = ["month-end"]

    def weights(self, market: Market) -> pd.DataFrame:
        month = market.dates.to_period("M")
        earlier = market.close.groupby(month).last().shift(1).rolling(self.months - 1).sum()
        average = (earlier.reindex(month).set_axis(market.dates) + market.close) / self.months
        return indicators.equal_slots(market, market.close > average)
