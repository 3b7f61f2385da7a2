"""Cross-sectional momentum: hold the members that have risen most."""

from dataclasses import dataclass

import pandas as pd

from rdco_assets import Market, Metadata, Strategy, indicators


@dataclass(frozen=True)
class CrossSectionalMomentum(Strategy):
    lookback: int = 252
    skip: int = 21  # The latest bars are left out of the ranking, as they tend to reverse.
    top_share: float = 0.2

    metadata = Metadata(
        family="cross_section",
        name="cross_sectional_momentum",
        version=1,
        sleeve="satellite",
        economic_prior="Investors sell winners early and digest good news late, so leaders keep leading for months.",
        prior_strength="high",
    )
    param_space = {"lookback": [63, 126, 189, 252], "skip": [0, 21], "top_share": [0.1, 0.25, 0.5]}
    min_symbols = 4

    def weights(self, market: Market) -> pd.DataFrame:
        strength = indicators.trailing_return(market, self.lookback, self.skip).where(market.members)
        places = (strength.count(axis=1) * self.top_share).round().clip(lower=1)
        return indicators.fully_invested(market, indicators.highest(strength, places))
