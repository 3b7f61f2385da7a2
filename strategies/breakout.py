"""Breakout: buy a new high, and sell a new low."""

from dataclasses import dataclass

import pandas as pd

from rdco_assets import Market, Metadata, Strategy, indicators


@dataclass(frozen=True)
class Breakout(Strategy):
    window: int = 63
    exit_share: float = 0.5  # The low that ends a trade is taken over this share of `window`.

    metadata = Metadata(
        family="trend",
        name="breakout",
        version=1,
        sleeve="satellite",
        economic_prior="Traders anchor on old highs and sell into them, so a price that clears one has further to go.",
        prior_strength="med",
    )
    param_space = {"window": [21, 42, 63, 126, 189, 252], "exit_share": [0.25, 0.5, 1.0]}

    def weights(self, market: Market) -> pd.DataFrame:
        entries = market.close > indicators.prior_high(market, self.window)
        exits = market.close < indicators.prior_low(market, max(2, round(self.window * self.exit_share)))
        return indicators.equal_slots(market, indicators.held_between(entries, exits))
