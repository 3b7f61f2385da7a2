"""Combinatorial purged cross-validation of a family's search.

López de Prado, "Advances in Financial Machine Learning" (2018), chapter 12. A rule with nothing to fit gives the same
returns on every path, so what is validated is the choice of cell, which is made again in every split.
"""

import numpy as np

from rdco_assets.core.units import Floats
from rdco_assets.validation.gates.settings import ConfirmSettings
from rdco_assets.validation.stats.purging import cpcv_paths, purged_train
from rdco_assets.validation.stats.selection import Selector


def cpcv_returns(selector: Selector, holding_bars: int, settings: ConfirmSettings) -> list[Floats] | None:
    """The daily net returns of each path. None if purging leaves a split too little to choose on.

    A bar's label runs for `holding_bars`, since a position that is taken on it lasts that long.
    """
    bars = len(selector.factors.cash)
    rows = np.arange(bars)
    group_of = rows * settings.cpcv_groups // bars
    label_ends = np.minimum(rows + holding_bars, bars - 1)
    splits, paths = cpcv_paths(settings.cpcv_groups, settings.cpcv_held_out)
    trains = [purged_train(label_ends, np.isin(group_of, held_out), settings.embargo_bars) for held_out in splits]
    if min(train.sum() for train in trains) < bars // settings.cpcv_groups // 2:
        return None
    winners = selector.best(np.array(trains))
    return [
        np.concatenate([selector.cells[cell][group_of == group] for group, cell in enumerate(winners[path])])
        for path in paths
    ]
