"""Whether a submission can be answered on a block. It is decided from dates and TRAIN, so a refusal costs nothing."""

from datetime import timedelta

import numpy as np

from rdco_assets.core.errors import StrategyError
from rdco_assets.discovery.neighbourhood import is_neighbour
from rdco_assets.holdout.ledger.anchor_records import without_hindsight
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.ledger.rows import Submitted
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.holdout.query.completeness import missing_data
from rdco_assets.holdout.query.on_symbols import symbol_obstacle
from rdco_assets.holdout.query.reproduction import unrunnable_watch
from rdco_assets.holdout.store.snapshots import check_file
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.holdout.store.wrong_bars import wrong_data
from rdco_assets.storage.tables import SUBMITTED_RESIDUALS
from rdco_assets.storage.warehouse import Writer
from rdco_assets.strategy.limits import Limits
from rdco_assets.strategy.plugin import load
from rdco_assets.strategy.thesis import Thesis
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.verdict.blacklist import Failure, Residuals, blacklisting


def obstacle(
    stores: Stores, state: HoldoutState, submission: Submitted, book: TrialBook, block: Block, limits: Limits
) -> str | None:
    """Why the submission cannot be answered on this block, if there is a reason. Raises if it was altered."""
    if block.state != "SEALED":
        return f"Block {block.id} has no budget left."
    if submission.train.evidence and state.policy.gates.rule != "joint":
        return "It survived under the joint rule, which is no longer in force. Submit it again if it survives today's."
    for snapshot in block.snapshots:
        check_file(stores, snapshot)
    residuals = Residuals.gathered(submission.candidate, submitted_residuals(stores))
    if barred := blacklisting(
        submission.candidate, residuals, failures(stores, state), state.policy.gates.clone_correlation
    ):
        return barred
    if _was_abandoned(state, submission, block):
        return f"Its query on block {block.id} was abandoned, and a block gives no second try. Ask another block."
    if watched := watched_on(state, submission, book, block):
        return watched
    if wrong := wrong_data(stores, state, submission, block):
        return wrong
    try:
        plugin = load(book.strategies[submission.candidate.code_id].source, limits)
    except StrategyError as error:
        return f"Its registered source no longer loads. {error}"
    if block.symbols:
        return symbol_obstacle(stores, state, submission, book, block, plugin)
    if plugin.thesis and not _ever_holds(state, submission, plugin.thesis, block):
        return (
            f"The thesis is out of its position throughout block {block.id}, since records made after those dates "
            "cannot put it back in. Keep recording its anchors as they change, and submit it to a later block."
        )
    missing = missing_data(stores, state, submission, block)
    return missing or unrunnable_watch(stores, state, submission, book, block, limits)


def _was_abandoned(state: HoldoutState, submission: Submitted, block: Block) -> bool:
    """By its label, so that neither an edit to its code nor another surface buys the try."""
    asked = {query.submission.candidate.label for query in state.abandoned if query.block_id == block.id}
    return submission.candidate.label in asked


def watched_on(state: HoldoutState, submission: Submitted, book: TrialBook, block: Block) -> str | None:
    """Whose P&L on this block was seen, if it was the candidate's own or a neighbour's."""
    grids = {trial.candidate.id: book.grids[key] for key, trial in book.trials.items()} if state.watches else {}
    for watch in state.watches.values():
        other, seen = watch.started.candidate, watch.within(block.start, block.end)
        grid = grids.get(other.id) or {name: (value,) for name, value in other.params.items()}
        if seen and is_neighbour(submission.candidate, other, grid):
            whose = "Its P&L" if other.id == submission.candidate_id else f"The P&L of its neighbour {other.label}"
            return (
                f"{whose} was watched from {seen.first} to {seen.last}, inside block {block.id}. Only a block that "
                "begins after the watch has ended can answer it."
            )
    return None


def hindsight(state: HoldoutState, submission: Submitted, block: Block) -> tuple[int, ...]:
    """The ledger rows of a thesis's anchor records that are dated by the block's end, and that a query delays."""
    records = state.records_of(submission.candidate.strategy) if submission.surface == THESIS_SURFACE else {}
    known = without_hindsight(records, submission.train_end, _submitted_row(state, submission))
    return tuple(
        row for row, seen in zip(records, known, strict=True) if seen.on < seen.known_on and seen.on <= block.end
    )


def _ever_holds(state: HoldoutState, submission: Submitted, thesis: Thesis, block: Block) -> bool:
    known = without_hindsight(state.records_of(thesis.name), submission.train_end, _submitted_row(state, submission))
    days = np.arange(np.datetime64(block.start - timedelta(days=1)), np.datetime64(block.end))
    return bool(thesis.stakes(known, days).any())


def _submitted_row(state: HoldoutState, submission: Submitted) -> int:
    """For one that is only proposed, a row after every anchor record."""
    query = state.queries.get(submission.candidate_id)
    return query.row if query else max(state.anchor_records, default=0) + 1


def failures(stores: Stores, state: HoldoutState) -> list[Failure]:
    residuals = submitted_residuals(stores) if state.failed else {}
    return [
        Failure(submission.candidate, submission.grid, Residuals.gathered(submission.candidate, residuals))
        for submission in state.failed.values()
    ]


def submitted_residuals(stores: Stores) -> dict[str, Residuals]:
    rows = stores.warehouse.query(f"SELECT candidate_id, dates, residuals FROM {SUBMITTED_RESIDUALS}")
    return {key: Residuals(np.array(dates, dtype="datetime64[D]"), np.array(values)) for key, dates, values in rows}


def keep_residuals(tables: Writer, candidate_id: str, residuals: Residuals) -> None:
    for key, own in residuals.constituents.items():
        keep_residuals(tables, key, own)
    tables.delete(SUBMITTED_RESIDUALS, "candidate_id", [candidate_id])
    row = (candidate_id, residuals.dates.tolist(), residuals.values.tolist())
    tables.insert(SUBMITTED_RESIDUALS, SUBMITTED_RESIDUALS.frame([row]))
