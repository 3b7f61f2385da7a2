"""Answers one submission. The debit is committed before any bar is read, and the answer in a step of its own."""

from dataclasses import replace

import polars as pl

from rdco_assets.core.errors import CannotRunError, DataError, IntegrityError, StorageError, StrategyError
from rdco_assets.data.feed import Feed
from rdco_assets.data.series import BILL_RATE, VIX
from rdco_assets.holdout.feeds.access_log import JOB, Access, log_granted
from rdco_assets.holdout.ledger.blocks import Block, Query
from rdco_assets.holdout.ledger.rows import (
    QueryAnswered,
    QueryDebited,
    QueryInterrupted,
    SubmissionDropped,
    SubmissionMoved,
    Submitted,
)
from rdco_assets.holdout.ledger.storage import Ledger
from rdco_assets.holdout.query.completeness import faulty_symbols
from rdco_assets.holdout.query.eligibility import hindsight, obstacle, submitted_residuals
from rdco_assets.holdout.query.on_symbols import score_on_symbols
from rdco_assets.holdout.query.reproduction import require_reproduced, unrunnable_watch
from rdco_assets.holdout.query.scoring import Scorer
from rdco_assets.holdout.settings import AccessSettings
from rdco_assets.holdout.store.landing import landed_dates, manifest
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.holdout.store.scores import lock_away
from rdco_assets.holdout.store.snapshots import block_rows, supplement
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.holdout.store.wrong_bars import frozen_wrong
from rdco_assets.strategy.limits import Limits
from rdco_assets.strategy.plugin import Plugin, load
from rdco_assets.validation.verdict.rule import Scorecard, interval


def debit(query: Query, block: Block, limits: Limits, stores: Stores, ledger: Ledger, access: AccessSettings) -> None:
    """Charge the block one unit, and answer. What cannot be answered is dropped free, or goes back to its queue."""
    state, book = ledger.history.holdout, ledger.history.book
    submission, key = query.submission, query.submission.candidate_id
    if reason := obstacle(stores, state, submission, book, block, limits) or _unreproduced(
        stores, ledger, submission, limits
    ):
        back = SubmissionMoved(candidate_id=key, symbol_block=None, reason=reason, principal=JOB)
        ledger.append(back if query.moved_to else SubmissionDropped(candidate_id=key, reason=reason))
        return
    # On a symbol block's dates, all that a watch showed is in TRAIN.
    watches = () if block.symbols else state.watches.values()
    charge = QueryDebited(
        query_number=1 + max((other.query_number for other in ledger.history.of(QueryDebited)), default=0),
        block_id=block.id,
        remaining_budget=block.budget - block.spent - 1,
        candidate_id=submission.candidate_id,
        params=dict(submission.candidate.params),
        adaptive=submission.adaptive,
        bar=state.rule.text,
        bar_row=state.rule.row,
        bar_registered_at=state.rule.at,
        settings=state.policy.verdict,
        quarantined=block.quarantined,
        hedges=tuple(hedge for watch in watches if (hedge := watch.within(block.start, block.end))),
        hindsight=hindsight(state, submission, block),
        cumulative_n=book.n + 1,
    )
    scored = Access(block.id, submission.principal, "score", key, block.symbols or submission.members)
    with ledger.transaction() as transaction:
        transaction.append(charge)
        log_granted(transaction.tables, scored, query.row, access)
    _answer(charge, limits, stores, ledger)


def resume(charge: QueryDebited, limits: Limits, stores: Stores, ledger: Ledger, access: AccessSettings) -> None:
    """Answer a query that an earlier process charged, at no further cost. The machine may have changed since."""
    state = ledger.history.holdout
    submission, block = state.queries[charge.candidate_id].submission, state.all_blocks[charge.block_id]
    if reason := (
        frozen_wrong(stores, state, submission, block)
        or unrunnable_watch(stores, state, submission, ledger.history.book, block, limits)
        or _unreproduced(stores, ledger, submission, limits)
    ):
        ledger.append(QueryInterrupted(candidate_id=charge.candidate_id, reason=reason))
    else:
        _answer(charge, limits, stores, ledger)


def _unreproduced(stores: Stores, ledger: Ledger, submission: Submitted, limits: Limits) -> str | None:
    state, book = ledger.history.holdout, ledger.history.book
    try:
        if not (plugin := load(book.strategies[submission.candidate.code_id].source, limits)).thesis:
            kept = submitted_residuals(stores).get(submission.candidate_id)
            require_reproduced(stores, state, book, submission, plugin, kept)
    except (StrategyError, DataError) as error:
        return str(error)
    return None


def _answer(charge: QueryDebited, limits: Limits, stores: Stores, ledger: Ledger) -> None:
    """Only the market and the strategy's own code can give a verdict. Any other fault leaves the query open."""
    state, book = ledger.history.holdout, ledger.history.book
    submission = state.queries[charge.candidate_id].submission
    try:
        plugin = load(book.strategies[submission.candidate.code_id].source, limits)
        if charge.block_id in state.symbol_blocks:
            card, bars = score_on_symbols(stores, state, submission, plugin, charge)
        else:
            card, bars = _score_on_dates(stores, ledger, submission, plugin, charge)
    except (IntegrityError, StorageError):
        raise
    except Exception as error:
        # Any other text could quote a price.
        reason = str(error) if isinstance(error, CannotRunError) else f"rdco's own work raised {type(error).__name__}."
        ledger.append(QueryInterrupted(candidate_id=charge.candidate_id, reason=reason))
        return
    scores_object, scores_hash = lock_away(stores, card)
    ledger.append(
        QueryAnswered(
            query_number=charge.query_number,
            block_id=charge.block_id,
            candidate_id=submission.candidate_id,
            verdict="PASS" if card.passed else "FAIL",
            interval=interval(card.edge_holds, bars, charge.settings, submission.train.evidence),
            disposition="DEPLOYABLE" if card.passed else "PERMANENTLY-RETIRED",
            scores_object=scores_object,
            scores_hash=scores_hash,
        )
    )


def _score_on_dates(
    stores: Stores, ledger: Ledger, submission: Submitted, plugin: Plugin, charge: QueryDebited
) -> tuple[Scorecard, int]:
    state, book = ledger.history.holdout, ledger.history.book
    block = state.blocks[charge.block_id]
    stored, lists = manifest(stores), read_lists(stores, state, block).through(block.end)
    traded = state.run_by(state.queries[charge.candidate_id])
    members = {s for row in traded for s in (*lists.related(row.universe or "", stored), *row.named_symbols)}
    required = {state.benchmark, BILL_RATE, VIX, *members}.union(*(row.features for row in traded))
    landed = [series for series in stored.values() if series.symbol in required]
    if added := supplement(stores, block, landed, landed_dates(stores, required)):
        ledger.append(added)
        block = replace(block, snapshots=(*block.snapshots, added.snapshot))
    series = block_rows(stores, block, landed)
    for symbol in faulty_symbols(stores, block, submission.trusted) & members - {state.benchmark}:
        series[symbol] = series[symbol].filter(pl.col("date") < block.start)  # Few enough to count as missing.
    feed = Feed.of(series, block.end, state.benchmark, submission.cash_rate_percent, lists)
    return Scorer(feed, block, state, book, plugin.limits).score(state.queries[submission.candidate_id], plugin, charge)
