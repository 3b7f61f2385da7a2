"""A notebook's session: one run, and then a new strategy of 9 trials. It prints the seconds that the second took."""

from dataclasses import dataclass

import pandas as pd

from benchmarks.measuring import timed
from rdco_assets import Market, Metadata, Strategy, api, indicators


@dataclass(frozen=True)
class Rising(Strategy):
    lookback: int = 63

    metadata = Metadata(family="trend", name="rising", economic_prior="News spreads slowly.", prior_strength="high")
    param_space = {"lookback": [42, 63, 84]}

    def weights(self, market: Market) -> pd.DataFrame:
        return indicators.equal_slots(market, indicators.trailing_return(market, self.lookback) > 0)


def one_more() -> int:
    api.add(Rising)
    return len(api.run("rising").filter(strategy="rising"))


if __name__ == "__main__":
    api.run()
    seconds, trials = timed(one_more)
    if trials != 9:
        raise SystemExit(f"{trials} trials ran, not 9.")
    print(seconds)
