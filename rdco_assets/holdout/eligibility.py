"""Whether a submission can be answered on a block. It is decided from dates and TRAIN, so a refusal costs nothing."""

import numpy as np
import polars as pl

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.words import listed
from rdco_assets.data.series import VIX
from rdco_assets.holdout.blocks import Block
from rdco_assets.holdout.events import Submitted
from rdco_assets.holdout.landing import landed_dates, manifest
from rdco_assets.holdout.state import HoldoutState
from rdco_assets.holdout.stores import Stores
from rdco_assets.storage.tables import SUBMITTED_RESIDUALS
from rdco_assets.storage.trial_book import StrategyRegistered
from rdco_assets.storage.warehouse import Writer
from rdco_assets.strategy.loader import load
from rdco_assets.validation.blacklist import Failure, Residuals, blacklisting

# A series has a block's bars if it has this share of them.
ENOUGH_BARS = 0.95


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

    benchmark = state.benchmark
    dates = landed_dates(stores, {benchmark, VIX, *submission.members})
    sessions = {day for day in dates.get(benchmark, []) if block.start <= day <= block.end}
    if len(sessions) < block.bars:
        return f"The benchmark {benchmark} lacks the bars of block {block.id}. Import them."

    def lacks(symbol: str) -> bool:
        days = dates.get(symbol, [block.start])
        return len(sessions.intersection(days)) < ENOUGH_BARS * sum(day >= days[0] for day in sessions)

    if "vix" in submission.features and lacks(VIX):
        return f"It needs VIX, which lacks the dates of block {block.id}. Import them."
    # A member whose bars end within TRAIN was delisted as far as its backtest knows.
    living = [s for s in submission.members if s not in dates or dates[s][-1] >= submission.train_end]
    allowed = state.policy.holdout.max_missing_members * len(living)
    corrupt = sorted(faulty_symbols(stores, block) & {benchmark, *living})
    if benchmark in corrupt or len(corrupt) > allowed:
        return (
            f"The bars of {listed(corrupt)} beyond the wall have impossible prices or spikes. Import sound ones with "
            "--revise; if the bad ones were already frozen in this block, only a later block can answer."
        )
    lacking = [symbol for symbol in living if lacks(symbol) and symbol not in submission.delisted]
    if all(map(lacks, living)):
        lacking = living or list(submission.members)
    if len({*lacking, *corrupt}) > allowed:
        return (
            f"{listed(lacking)} must have the bars of block {block.id}, {block.start} to {block.end}. Import them, or "
            "name any that stopped trading in `data.delisted`."
        )
    return None


def faulty_symbols(stores: Stores, block: Block) -> set[str]:
    """Symbols whose prices cannot be trusted, by the counts that were taken when they landed or were frozen."""
    landed = {one.symbol for one in manifest(stores).values() if one.fault}
    return landed.union(*(snapshot.faulty for snapshot in block.snapshots))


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
