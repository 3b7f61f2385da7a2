"""The joint distribution of every trial ever judged, in and out of the warehouse."""

import numpy as np

from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.storage.tables import LUCK_DRAWS
from rdco_assets.storage.warehouse import Warehouse, Writer
from rdco_assets.validation.stats.search import Draws


def read_draws(warehouse: Warehouse, book: TrialBook) -> Draws:
    """A trial that a recovery dropped from the ledger stays in the maxima, and no longer stands for a part of N."""
    with warehouse.read() as tables:
        rows = tables.frame(f"SELECT trial_ids, maxima FROM {LUCK_DRAWS}")
    if rows.is_empty():
        return Draws()
    return Draws(frozenset(rows[0, 0]).intersection(book.trials), np.asarray(rows[0, 1], dtype=np.float64))


def store_draws(writer: Writer, draws: Draws) -> None:
    writer.replace(LUCK_DRAWS, LUCK_DRAWS.frame([(sorted(draws.trial_ids), draws.maxima.tolist())]))
