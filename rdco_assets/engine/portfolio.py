"""Opens one backtest in vectorbt, for its trades, stats and plots."""

from typing import TYPE_CHECKING

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Floats
from rdco_assets.engine.schedule import Timing
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import statement

if TYPE_CHECKING:
    from vectorbt import Portfolio


def as_portfolio(tape: Tape, weights: Floats, horizon: Timing, settings: EngineSettings, start: int) -> "Portfolio":
    """The backtest that `simulate` runs, as a `vectorbt.Portfolio` over the bars from `start` on.

    Its cash, value and returns include interest and dividends; its trades and its per-symbol views are of prices only.
    """
    from rdco_assets.engine.replay import replay

    return replay(tape, statement(tape, weights, horizon, settings, start), start)
