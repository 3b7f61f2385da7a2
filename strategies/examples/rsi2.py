"""RSI(2): buy a sharp dip in a rising market, and sell on the bounce.

Buy when the two-day RSI closes under 5 and the price is above its 200-day average. Sell on a close above the five-day
average. Connors and Alvarez (2008), "Short Term Trading Strategies That Work".

For rdco.toml:

    [surfaces.rsi2]
    symbols = ["SPY"]
    strategies = ["rsi2"]
"""

from dataclasses import dataclass

import pandas as pd

from rdco_assets import Market, Metadata, Strategy, indicators


def rsi(market: Market, bars: int) -> pd.DataFrame:
    """Wilder's relative strength index: the smoothed gains, as a percentage of the smoothed gains and losses."""
    change = market.close.diff()
    gains, moves = (part.ewm(alpha=1 / bars, adjust=False).mean() for part in (change.clip(lower=0), change.abs()))
    return 100 * gains / moves


@dataclass(frozen=True)
class Rsi2(Strategy):
    oversold: float = 5.0

    metadata = Metadata(
        family="reversion",
        name="rsi2",
        economic_prior="Hurried sellers push a rising market below value for days, and pay whoever buys from them.",
        prior_strength="med",
    )
    horizons = ["daily"]

    def weights(self, market: Market) -> pd.DataFrame:
        entries = (rsi(market, 2) < self.oversold) & (market.close > indicators.moving_average(market, 200))
        exits = market.close > indicators.moving_average(market, 5)
        return indicators.equal_slots(market, indicators.held_between(entries, exits))
