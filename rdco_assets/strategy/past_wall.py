"""Runs a strategy on bars past the wall. Nothing that it prints, shows or writes leaves its worker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rdco_assets.core.market import Market
from rdco_assets.core.trial import Params
from rdco_assets.core.units import Floats, Mask
from rdco_assets.strategy.limits import Limits
from rdco_assets.strategy.worker.process import WALL_WORKER
from rdco_assets.strategy.worker.session import Session


@dataclass(frozen=True)
class SealedCell:
    """One cell of a source. A `StrategyError` that it raises could quote a price, but for a `CannotRunError`."""

    source: str
    params: Params
    limits: Limits

    def weights(self, market: Market, first_bar: int) -> Floats:
        """From the whole market at once, which is sound where it ends on the day that is being decided."""
        return WALL_WORKER.call(self.limits, market, Session.weights, self.source, self.params, first_bar, range(0))

    def regimes(self, market: Market) -> dict[str, Mask]:
        return WALL_WORKER.call(self.limits, market, Session.regimes, self.source, self.params)

    def day_by_day(
        self, market: Market, bars: Sequence[int], on_day: Callable[[int, int], None] = lambda done, days: None
    ) -> Floats:
        """Weights that are zero but at these rising `bars`. Each is answered before any later bar is sent.

        It takes a new process, so that nothing that an earlier run kept can show it the future.
        """
        weights, sent = np.zeros(market.inputs.close.shape), 0
        with WALL_WORKER.alone():
            WALL_WORKER.call(self.limits, None, Session.begin_days, self.source, self.params, market.symbols)
            for done, bar in enumerate(bars):
                on_day(done, len(bars))
                new, sent = slice(sent, bar + 1), bar + 1
                rows = market.inputs.rows(new)
                weights[bar] = WALL_WORKER.call(self.limits, None, Session.decide, market.dates.values[new], rows)
        return weights
