"""Dual momentum (Global Equities Momentum): at each month's end, hold US stocks, foreign stocks or bonds.

If US stocks beat cash over the last 12 months, hold whichever of US and foreign stocks returned more. If not, hold
bonds. EFA stands in for the book's index of all non-US stocks. Antonacci (2014), "Dual Momentum Investing",
McGraw-Hill.

For rdco.toml. It starts once the youngest fund has 12 months:

    [surfaces.dual_momentum]
    symbols = ["SPY", "EFA", "AGG"]
    start = 2006-02-01
    strategies = ["dual_momentum"]
"""

from dataclasses import dataclass

import pandas as pd

from rdco_assets import Market, Metadata, Strategy

US, FOREIGN, BONDS = "SPY", "EFA", "AGG"


@dataclass(frozen=True)
class DualMomentum(Strategy):
    months: int = 12

    metadata = Metadata(
        family="trend",
        name="dual_momentum",
        economic_prior="Investors react slowly and then herd, so last year's leader tends to go on leading.",
        prior_strength="med",
    )
    horizons = ["month-end"]

    def weights(self, market: Market) -> pd.DataFrame:
        levels = market.close[[US, FOREIGN]].assign(cash=(1 + market.cash_rate).cumprod())
        month = market.dates.to_period("M")
        earlier = levels.groupby(month).last().shift(self.months).reindex(month).set_axis(market.dates)
        growth = levels / earlier
        stocks, abroad = growth[US] > growth["cash"], growth[FOREIGN] > growth[US]
        held = pd.DataFrame({US: stocks & ~abroad, FOREIGN: stocks & abroad, BONDS: ~stocks})
        return held.astype(float).mul(growth.notna().all(axis=1), axis=0)
