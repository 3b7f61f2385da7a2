"""Builds ensembles without a workspace, and works their weights out a second time in pandas."""

import pandas as pd

from rdco_assets.core.trial import Candidate
from rdco_assets.discovery.ensembles import ensemble_source
from rdco_assets_tests.engine.oracle import PERIODS


def source_of(**cells):
    """The ensemble of a `(source, params)` for each horizon."""
    parts = [(Candidate("", "", params, (), horizon, {}), source) for horizon, (source, params) in cells.items()]
    return ensemble_source(parts, opening_bar=251)


def averaged(**frames):
    """Each horizon's frame is read on the first date of each period and on the 252nd, and held in between."""
    held = []
    for horizon, frame in frames.items():
        read = ~frame.index.to_period(PERIODS[horizon]).duplicated() | (frame.index == frame.index[251])
        held.append(frame[read].reindex(frame.index, method="ffill"))
    return sum(held) / len(held)


def trend_weights(close, lookback):
    """The rule of `TREND`."""
    return (pd.DataFrame(close) > pd.DataFrame(close).shift(lookback)) / pd.DataFrame(close).shape[1]
