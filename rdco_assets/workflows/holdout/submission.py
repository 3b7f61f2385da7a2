"""`rdco holdout submit`: freezes a survivor and puts it in the queue that `holdout_job` answers."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rdco_assets.core.errors import CannotRunError, RefusedError
from rdco_assets.core.trial import Trial
from rdco_assets.core.words import counted, listed
from rdco_assets.holdout.feeds.access_log import Access, log_granted, log_refused
from rdco_assets.holdout.ledger.blocks import Block, Query
from rdco_assets.holdout.ledger.headlines import open_query_text
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.ledger.rows import SubmissionDropped, SubmissionMoved, Submitted
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.query.eligibility import hindsight, keep_residuals, obstacle, watched_on
from rdco_assets.monitor.sizing_preview import SizingPreview
from rdco_assets.monitor.train_record import takes_minutes
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.verdict.blacklist import Residuals
from rdco_assets.validation.verdict.other_symbols import narrowed
from rdco_assets.validation.verdict.rule import decay_floor, edge_floor
from rdco_assets.workflows.holdout import open_queries
from rdco_assets.workflows.holdout.job import launch_if_due
from rdco_assets.workflows.holdout.last_check import require_survivor
from rdco_assets.workflows.jobs import Jobs
from rdco_assets.workflows.research.as_traded import train_record
from rdco_assets.workflows.research.names import find_to_submit
from rdco_assets.workflows.state import WorkspaceState, locked_state, principal
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Proposal:
    """A submission that is not made yet. With no `block` it would queue, and `needed_ir` is not known.

    With no `residuals`, it is in the queue already and would move to `block`. `others` could be asked instead.
    """

    submission: Submitted
    residuals: Residuals | None
    history: History
    block: Block | None = None
    needed_ir: float | None = None
    others: tuple[str, ...] = ()


def propose(
    workspace: Workspace, typed_id: str, *, adaptive: bool = False, block: str | None = None
) -> Proposal | Query:
    """What submitting would do, or the earlier submission if there is one. A refusal is put in the access log.

    A symbol block is asked only if `block` names it.
    """
    with locked_state(workspace) as state:
        state.require_train_end()
        trial, holdout = find_to_submit(state, typed_id), state.holdout
        key = trial.candidate.id
        earlier, named = holdout.queries.get(key), block.upper() if block else None
        if earlier and (earlier.debit or earlier.symbol_block or not named):
            if earlier.answer:
                with workspace.warehouse.write() as tables:
                    again = Access(earlier.answer.block_id, principal(), "metric read", f"stored verdict of {key}")
                    log_granted(tables, again, earlier.row, workspace.config.access)
            return earlier
        try:
            chosen = _chosen(holdout, named)
            if earlier and not (chosen and chosen.symbols):
                return earlier
            move = Proposal(earlier.submission, None, state.history) if earlier else None
            return _aimed(workspace, holdout, move or _propose(state, trial, adaptive, chosen), chosen)
        except RefusedError as refusal:
            meant = holdout.all_blocks.get(named) if named else holdout.sealed
            log_refused(
                workspace.warehouse, Access(meant.id if meant else None, principal(), "score", key), str(refusal)
            )
            raise


def sizing_preview(workspace: Workspace, proposal: Proposal, *, however_slow: bool) -> SizingPreview | str | None:
    """As a new account would trade it, by `sizing.method`; or why that is left out."""
    source = proposal.history.book.strategies[proposal.submission.candidate.code_id].source
    train = train_record(workspace, proposal.history.holdout, proposal.submission, source)
    if train and takes_minutes(train.weights) and not however_slow:
        return "How it would trade is not shown, as that takes minutes with this many holdings. --preview shows it."
    return SizingPreview.of(train, workspace.config.sizing.method, train.equity) if train else None


def submit(workspace: Workspace, jobs: Jobs, proposal: Proposal | Query) -> Query:
    """Queue it, have `holdout_job` answer what it can, and judge again at the new N. Raises if it cannot be."""
    if isinstance(proposal, Query) and proposal.answer:
        return proposal
    key = proposal.submission.candidate_id
    with locked_state(workspace) as state:
        if isinstance(proposal, Proposal):
            enqueue(state, proposal)
        open_queries.resume(state, filter(None, [state.holdout.queries.get(key)]))
        launch_if_due(state, jobs)
        if key not in state.holdout.queries:
            reasons = [drop.reason for drop in state.history.of(SubmissionDropped) if drop.candidate_id == key]
            raise RefusedError(f"{key} left the queue unanswered, at no cost. {' '.join(reasons[-1:])}")
        jobs.run_judging(state)
        if fault := state.holdout.queries[key].fault:
            raise CannotRunError(open_query_text(key, fault))
        return state.holdout.queries[key]


def enqueue(state: WorkspaceState, proposal: Proposal) -> None:
    key, adaptive = proposal.submission.candidate_id, proposal.submission.adaptive
    target = proposal.block.id if proposal.block and proposal.block.symbols else None
    if state.history.head != proposal.history.head:  # Another process got in between: judge it again.
        if isinstance(again := propose(state.workspace, key, adaptive=adaptive, block=target), Query):
            return
        proposal = again
    if proposal.residuals is None:
        state.record(SubmissionMoved(candidate_id=key, symbol_block=target, principal=principal()))
        return
    state.record()
    with state.ledger.transaction() as transaction:
        transaction.append(proposal.submission)
        keep_residuals(transaction.tables, key, proposal.residuals)


def _aimed(workspace: Workspace, holdout: HoldoutState, proposal: Proposal, block: Block | None) -> Proposal:
    """The proposal as a query on a block, or with none, as a place in the queue."""
    submission, book, growing = proposal.submission, proposal.history.book, holdout.blocks.get(holdout.growing_id)
    if block is None:
        if growing and (seen := watched_on(holdout, submission, book, growing)):
            raise RefusedError(f"It would wait in the queue for nothing. {seen}")
        return proposal
    if reason := obstacle(workspace.stores, holdout, submission, book, block, workspace.config.sweep):
        raise RefusedError(f"The query cannot be computed, and nothing was spent. {reason}")
    for caution in _cautions(holdout, submission, block):
        logging.getLogger("rdco").warning("Note: %s", caution)
    settings, expected = holdout.policy.verdict, narrowed(submission.train, _breadth(submission, block))
    needed_ir = max(edge_floor(block.length, settings, expected.evidence), decay_floor(expected, block.bars, settings))
    return replace(proposal, block=block, needed_ir=needed_ir)


def _chosen(holdout: HoldoutState, named: str | None) -> Block | None:
    answering = {block.id: block for block in holdout.answering}
    if named and named not in answering:
        known = holdout.all_blocks.get(named)
        problem = f"Block {named} is {known.state}, and has no budget" if known else f"There is no block {named}"
        advice = f"Choose {listed(answering)}" if answering else "Leave out --block to wait for the next date block"
        raise RefusedError(f"{problem}. {advice}.")
    return answering[named] if named else holdout.sealed


def _propose(state: WorkspaceState, asked: Trial, adaptive: bool, block: Block | None) -> Proposal:
    workspace, holdout, book = state.workspace, state.holdout, state.book
    state.require_no_reseal_due()
    survivor = require_survivor(state, asked)
    trial, surface, data = survivor.gate_report.scored.trial, survivor.surface, workspace.config.data
    if (record := survivor.train) is None:
        raise RefusedError(
            f"{trial.candidate.label} lacks a TRAIN figure that the verdict needs, as its surface's returns never vary."
        )
    answered = {key for key, query in holdout.queries.items() if query.answer}
    submission = Submitted(
        candidate_id=trial.candidate.id,
        trial_id=trial.id,
        candidate=trial.candidate,
        surface=survivor.surface_name,
        members=surface.tape.symbols,
        features=tuple(filter(surface.market.has_feature, book.strategy_of(trial).features)),
        universe=survivor.universe,
        delisted=data.delisted,
        trusted=data.trusted,
        quarantined=survivor.quarantined,
        grid=dict(book.grids[trial.id]),
        train_end=trial.train_end,
        train=record,
        cash_rate_percent=data.cash_rate_percent,
        adaptive=adaptive or any(candidate.id in answered for candidate in trial.candidate.constituents),
        principal=principal(),
        symbol_block=block.id if block and block.symbols else None,
        screening=surface.screening,
    )
    others = tuple(block.id for block in holdout.answering if block.symbols and trial.surface != THESIS_SURFACE)
    return Proposal(submission, survivor.residuals, state.history, others=others)


def _breadth(submission: Submitted, block: Block) -> float:
    return min(1.0, len(block.symbols) / len(submission.members)) if block.symbols else 1.0


def _cautions(holdout: HoldoutState, submission: Submitted, block: Block) -> Iterator[str]:
    if block.symbols:
        how = "on each of" if len(submission.members) == 1 else "on"
        yield (
            f"It is run {how} {listed(block.symbols)}, over dates that TRAIN has. Bar 1 gives no credit for what its "
            "own symbols or its timing of the index explain, so an edge that lies in the whole market cannot pass here."
        )
        if _breadth(submission, block) < 1:
            yield f"It was found on {len(submission.members)} symbols. With fewer, a real edge fails more often."
        return
    if late := hindsight(holdout, submission, block):
        yield (
            f"The query takes {counted(len(late), 'back-dated anchor record')} only from the day of recording, since "
            "an earlier date would be hindsight. Until then the thesis stays as it last stood."
        )
    if watched := {w.started.candidate.label for w in holdout.watches.values() if w.within(block.start, block.end)}:
        yield f"Bar 1 gives no credit for what the watched P&L of {listed(sorted(watched))} explains."
