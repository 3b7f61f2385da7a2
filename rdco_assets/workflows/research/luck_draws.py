"""The joint distribution of every trial ever judged, in and out of the warehouse."""

import numpy as np

from rdco_assets.core.ids import array_id, content_id
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.storage.tables import LUCK_DRAWS
from rdco_assets.storage.warehouse import Writer
from rdco_assets.validation.stats.search import Draws
from rdco_assets.workspace import Workspace


def read_draws(workspace: Workspace, book: TrialBook) -> Draws:
    """Empty if the row was altered: every trial then counts as independent, until a run works them out again.

    A trial that a recovery dropped from the ledger stays in the maxima, and no longer stands for a part of N.
    """
    with workspace.warehouse.read() as tables:
        rows = tables.frame(f"SELECT trial_ids, maxima, signature FROM {LUCK_DRAWS}").drop_nulls()
    if rows.is_empty():
        return Draws()
    draws = Draws(frozenset(rows[0, 0].drop_nulls()), np.asarray(rows[0, 1], dtype=np.float64))
    is_sound = rows[0, 2] == _signature(workspace, draws)
    return Draws(draws.trial_ids.intersection(book.trials), draws.maxima) if is_sound else Draws()


def store_draws(workspace: Workspace, writer: Writer, draws: Draws) -> None:
    row = sorted(draws.trial_ids), draws.maxima.tolist(), _signature(workspace, draws)
    writer.replace(LUCK_DRAWS, LUCK_DRAWS.frame([row]))


def _signature(workspace: Workspace, draws: Draws) -> str:
    return workspace.stores.sign(content_id(sorted(draws.trial_ids), array_id(draws.maxima)))
