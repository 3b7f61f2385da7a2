"""rdco: strategy research that counts every trial. These names are all that a strategy file needs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rdco_assets.core.errors import HoldoutAccessError
    from rdco_assets.core.market import Market
    from rdco_assets.strategy import indicators
    from rdco_assets.strategy.anchors import Anchor
    from rdco_assets.strategy.contract import Strategy
    from rdco_assets.strategy.metadata import Metadata
    from rdco_assets.strategy.null_tests import NullResult

__all__ = ["Anchor", "HoldoutAccessError", "Market", "Metadata", "NullResult", "Strategy", "indicators"]

_HOMES = {
    "Anchor": "strategy.anchors",
    "HoldoutAccessError": "core.errors",
    "Market": "core.market",
    "Metadata": "strategy.metadata",
    "NullResult": "strategy.null_tests",
    "Strategy": "strategy.contract",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command line starts without pandas."""
    if name == "indicators":
        return import_module(f"{__name__}.strategy.indicators")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
