"""Time-series momentum: hold each symbol while its own trend is up."""

from dataclasses import dataclass

import pandas as pd

from rdco_assets import Market, Metadata, Strategy, indicators


@dataclass(frozen=True)
class Momentum(Strategy):
    lookback: int = 126
    trend: str = "return"  # Compare the close with the one `lookback` bars ago, or with the "average" since.
    margin: float = 0.0  # Enter this far above that level and leave this far below it, which cuts whipsaws.

    metadata = Metadata(
        family="trend",
        name="momentum",
        version=1,
        sleeve="satellite",
        economic_prior="News is priced in slowly and flows chase performance, so an asset's own trend lasts months.",
        prior_strength="high",
    )
    param_space = {"lookback": [21, 42, 63, 126, 189, 252], "trend": ["return", "average"], "margin": [0.0, 0.02]}

    def weights(self, market: Market) -> pd.DataFrame:
        if self.trend == "return":
            strength = indicators.trailing_return(market, self.lookback)
        else:
            strength = market.close / indicators.moving_average(market, self.lookback) - 1
        held = indicators.held_between(strength > self.margin, strength <= -self.margin)
        return indicators.equal_slots(market, held)
