"""rdco: strategy research that counts every trial. These names are all that a strategy file needs."""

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
    """Import on first use, so that the command line starts without pandas. `contract` holds every class needed."""
    if name == "indicators":
        return import_module(f"{__name__}.indicators")
    if name in __all__:
        return getattr(import_module(f"{__name__}.strategy.contract"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
