"""Mean reversion: buy a sharp dip, and sell once it has been made up."""

from dataclasses import dataclass

import pandas as pd

from rdco_assets import Market, Metadata, Strategy, indicators


@dataclass(frozen=True)
class MeanReversion(Strategy):
    window: int = 5
    depth: float = 1.0  # The fall over `window` bars that counts as a dip, in standard deviations.
    uptrend_only: bool = False  # Buy only above the 200-bar average.

    metadata = Metadata(
        family="reversion",
        name="mean_reversion",
        version=1,
        sleeve="satellite",
        economic_prior="Hurried sellers push prices below value for days, and whoever takes the other side is paid.",
        prior_strength="med",
    )
    param_space = {"window": [2, 5, 10, 21], "depth": [0.5, 1.0, 1.5], "uptrend_only": [False, True]}

    def weights(self, market: Market) -> pd.DataFrame:
        usual_move = indicators.volatility(market, 63) * (self.window / 252) ** 0.5
        move = indicators.trailing_return(market, self.window)
        dips = move < -self.depth * usual_move
        if self.uptrend_only:
            dips &= market.close > indicators.moving_average(market, 200)
        return indicators.equal_slots(market, indicators.held_between(dips, move > 0))
