"""A thesis on SYN, and a history in which SYN booms for three years and then slumps for one."""

from datetime import date

import numpy as np

from rdco_assets.strategy.anchors import Observation
from rdco_assets.strategy.loader import execute
from rdco_assets.strategy.thesis import Thesis
from rdco_assets_tests.support import planted_rows

SLUMP_YEARS = range(1995, 2025, 4)

SOURCE = """
from rdco_assets import Anchor, Metadata, Strategy
class Cycle(Strategy):
    metadata = Metadata(
        family="cycle", name="cycle", sleeve="conviction-core", economic_prior="Why.", prior_strength="med"
    )
    exit_class = "anchor-break"
    symbols = ["SYN"]
    anchors = [Anchor("price", "high"), Anchor("supply", "high"), Anchor("demand", "low")]
    cycle_starts = ["1992-01-02", "1996-01-02", "2000-01-03", "2004-01-02", "2008-01-02"]
"""
THESIS = Thesis.of(execute(SOURCE).strategy)


def seen(text):
    """Observations from `2020-01-15 price broken; ...`, each known on its date."""
    rows = [part.split() for part in text.split(";")]
    return [Observation(name, state, date.fromisoformat(on), date.fromisoformat(on)) for on, name, state in rows]


def turns(slump_year):
    """The date, anchor and state of the records that step round one slump."""
    return [
        (date(slump_year - 1, 12, 15), "price", "broken"),
        (date(slump_year - 1, 12, 28), "supply", "broken"),
        (date(slump_year, 12, 28), "supply", "intact"),
        (date(slump_year, 12, 28), "price", "confirmed"),
    ]


def cyclical_rows():
    rows = planted_rows(0.0, 0)
    drift = np.where(np.isin(rows["date"].dt.year().to_numpy(), SLUMP_YEARS), -1.2, 0.4) / 252
    close = rows["close"].to_numpy() * np.exp(drift.cumsum())
    opening = np.concatenate([close[:1], close[:-1]])
    return rows.with_columns(open=opening, high=np.maximum(opening, close), low=np.minimum(opening, close), close=close)
