"""Whether a submission can be answered on a block. It is decided from dates and TRAIN, so a refusal costs nothing."""

import numpy as np
import polars as pl

from rdco_assets.core.errors import StrategyError
from rdco_assets.holdout.blocks import Block
from rdco_assets.holdout.completeness import missing_data
from rdco_assets.holdout.events import Submitted
from rdco_assets.holdout.state import HoldoutState
from rdco_assets.holdout.stores import Stores
from rdco_assets.storage.tables import SUBMITTED_RESIDUALS
from rdco_assets.storage.trial_book import StrategyRegistered
from rdco_assets.storage.warehouse import Writer
from rdco_assets.strategy.loader import load
from rdco_assets.validation.blacklist import Failure, Residuals, blacklisting


def obstacle(
    stores: Stores, state: HoldoutState, submission: Submitted, strategy: StrategyRegistered, block: Block
) -> str | None:
    """Why the submission cannot be answered on this block, if there is a reason."""
    residuals = submitted_residuals(stores).get(submission.candidate_id)
    if barred := blacklisting(
        submission.candidate, residuals, failures(stores, state), state.policy.gates.clone_correlation
    ):
        return barred
    try:
        load(strategy.source).cell(submission.candidate.params)
    except StrategyError as error:
        return f"Its registered source no longer loads. {error}"

    return missing_data(stores, state, submission, block)


def failures(stores: Stores, state: HoldoutState) -> list[Failure]:
    residuals = submitted_residuals(stores) if state.failed else {}
    return [Failure(one.candidate, one.grid, residuals.get(key)) for key, one in state.failed.items()]


def submitted_residuals(stores: Stores) -> dict[str, Residuals]:
    with stores.warehouse.read() as tables:
        rows = tables.tuples(f"SELECT candidate_id, dates, residuals FROM {SUBMITTED_RESIDUALS}")
    return {key: Residuals(np.array(dates, dtype="datetime64[D]"), np.array(values)) for key, dates, values in rows}


def keep_residuals(tables: Writer, candidate_id: str, residuals: Residuals) -> None:
    tables.delete(SUBMITTED_RESIDUALS, "candidate_id", [candidate_id])
    row = {
        "candidate_id": [candidate_id],
        "dates": [pl.Series(residuals.dates)],
        "residuals": [pl.Series(residuals.values)],
    }
    tables.insert(SUBMITTED_RESIDUALS, pl.DataFrame(row, SUBMITTED_RESIDUALS.schema))
