"""Checks a strategy's weights against its `exit_class`, which decides whether it may trade `core_symbols`."""

import numpy as np

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.market import Market
from rdco_assets.core.units import Floats
from rdco_assets.data.symbols import is_custom


def check_exits(exit_class: str, weights: Floats, market: Market, tolerance: float) -> None:
    """Unless exits are mechanical, a weight may fall only on a date when a custom series or the membership changes."""
    if exit_class == "mechanical":
        return
    causes = [market.inputs.members, *(values for name, values in market.inputs.features.items() if is_custom(name))]
    known = np.nan_to_num(np.column_stack(causes), nan=np.inf)
    quiet = (known[1:] == known[:-1]).all(axis=1)
    cuts = np.argwhere((np.diff(weights, axis=0) < -tolerance) & quiet[:, None])
    if len(cuts):
        bar, column = cuts[0]
        raise StrategyError(
            f"Its `exit_class` is {exit_class!r}, but it cuts {market.symbols[column]} on "
            f'{market.dates[bar + 1]:%Y-%m-%d}, when none of its custom series changed. That exit is "mechanical".'
        )
