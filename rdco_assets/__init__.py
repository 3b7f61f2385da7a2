"""rdco: strategy research that counts every trial.

A strategy file needs only the names exported here: `Strategy`, `Metadata`, `Market`, `indicators`, `NullResult`,
`Anchor` and `HoldoutAccessError`. `rdco_assets.api` runs the research from a notebook.

Examples
--------
A complete strategy. Save it as `strategies/rising.py`, then run `rdco add rising` and `rdco run`.

>>> from dataclasses import dataclass
>>> from rdco_assets import Metadata, Strategy, indicators
>>> @dataclass(frozen=True)
... class Rising(Strategy):
...     window: int = 200
...     metadata = Metadata(family="trend", name="rising", economic_prior="News spreads slowly.", prior_strength="med")
...     param_space = {"window": [50, 100, 200]}
...
...     def weights(self, market):
...         above = market.close > indicators.moving_average(market, self.window)
...         return indicators.equal_slots(market, above)

On a `market` in which A closes at 1, 2, 3, 1.5 and B at 1, 0.5, 1, 2:

>>> Rising(window=2).weights(market)
              A    B
2024-01-31  0.0  0.0
2024-02-01  0.5  0.0
2024-02-02  0.5  0.5
2024-02-05  0.0  0.5
"""

from importlib import import_module
from typing import TYPE_CHECKING

from rdco_assets.core.errors import HoldoutAccessError

if TYPE_CHECKING:
    from rdco_assets import indicators
    from rdco_assets.core.market import Market
    from rdco_assets.strategy.anchors import Anchor
    from rdco_assets.strategy.contract import Strategy
    from rdco_assets.strategy.metadata import Metadata
    from rdco_assets.strategy.null_tests import NullResult

__all__ = ["Anchor", "HoldoutAccessError", "Market", "Metadata", "NullResult", "Strategy", "indicators"]


def __getattr__(name: str) -> object:
    """Import an exported name on first use, so that the command line starts without pandas."""
    if name == "indicators":
        return import_module(f"{__name__}.indicators")
    if name in __all__:  # `contract` imports the other classes.
        return globals().setdefault(name, getattr(import_module(f"{__name__}.strategy.contract"), name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
