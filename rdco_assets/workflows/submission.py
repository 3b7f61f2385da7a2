"""`rdco holdout submit`: freezes a survivor and puts it in the queue that `holdout_job` answers."""

from dataclasses import dataclass

from rdco_assets.core.errors import LookaheadError, RefusedError, StrategyError
from rdco_assets.core.trial import Trial
from rdco_assets.holdout.access_log import Access, log_granted, log_refused
from rdco_assets.holdout.blocks import Block, Query
from rdco_assets.holdout.eligibility import keep_residuals, obstacle
from rdco_assets.holdout.events import SubmissionDropped, Submitted
from rdco_assets.holdout.snapshots import check_file
from rdco_assets.holdout.timetable import due_reseal
from rdco_assets.strategy.lookahead import THOROUGH_DATES, check_lookahead
from rdco_assets.validation.blacklist import Residuals
from rdco_assets.validation.gates import Jury
from rdco_assets.validation.results import stage_name
from rdco_assets.validation.verdict import decay_floor, edge_floor, train_record
from rdco_assets.workflows.judging import UNSWEPT, convene_for
from rdco_assets.workflows.situation import Situation, principal
from rdco_assets.workflows.sweeping import record_leak
from rdco_assets.workflows.train import load_train
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Proposal:
    """A submission that is not made yet. With no `block` it would queue, and `needed_ir` is not known."""

    submission: Submitted
    residuals: Residuals
    ledger_head: str
    block: Block | None
    needed_ir: float | None


def propose(workspace: Workspace, typed_id: str, *, adaptive: bool = False) -> Proposal | Query:
    """What submitting would do, or the earlier submission if there is one. A refusal is put in the access log."""
    with workspace.lock():
        situation = Situation.of(workspace)
        situation.require_train_end()
        trials, state = situation.book.find(typed_id), situation.holdout
        key = trials[0].candidate.id
        if earlier := state.queries.get(key):
            if earlier.answer:
                with workspace.warehouse.write() as tables:
                    again = Access(earlier.answer.block_id, principal(), "metric read", f"stored verdict of {key}")
                    log_granted(tables, again, earlier.row, workspace.config.access)
            return earlier
        try:
            return _propose(situation, trials, adaptive)
        except RefusedError as refusal:
            log_refused(
                workspace.warehouse,
                Access(state.sealed.id if state.sealed else None, principal(), "score", key),
                str(refusal),
            )
            raise


def enqueue(workspace: Workspace, proposal: Proposal) -> None:
    with workspace.lock():
        situation, submission = Situation.of(workspace), proposal.submission
        if situation.history.head != proposal.ledger_head:  # Another process got in between: judge it again.
            again = propose(workspace, submission.candidate_id, adaptive=submission.adaptive)
            if isinstance(again, Query):
                return
            proposal = again
        situation.record()
        with workspace.stores.ledger.transaction() as transaction:
            transaction.append(proposal.submission)
            keep_residuals(transaction.tables, submission.candidate_id, proposal.residuals)


def outcome(workspace: Workspace, candidate_id: str) -> Query:
    """The submission's verdict or its place in the queue; a refusal if it was dropped."""
    situation = Situation.of(workspace)
    if query := situation.holdout.queries.get(candidate_id):
        return query
    reasons = [drop.reason for drop in situation.history.of(SubmissionDropped) if drop.candidate_id == candidate_id]
    raise RefusedError(f"{candidate_id} left the queue unanswered, at no cost. {' '.join(reasons[-1:])}")


def _propose(situation: Situation, trials: list[Trial], adaptive: bool) -> Proposal:
    workspace, state, book = situation.workspace, situation.holdout, situation.book
    label, key = trials[0].candidate.label, trials[0].candidate.id
    if due := due_reseal(state, situation.sessions):
        raise RefusedError(f"The reseal of {due.on} is due, and may change TRAIN. Run `rdco run` first.")
    train = load_train(situation)
    convened = convene_for(situation, train, key)
    if convened is None:
        raise RefusedError(
            f"{label} has no trial on today's TRAIN and settings, so it is not a survivor. Run `rdco run`."
        )
    jury, entrant = convened
    if any(other.measurement.fault == UNSWEPT for other in jury.entrants):
        raise RefusedError(f"The sweep of {jury.surface} is unfinished. Run `rdco run` first.")
    trial, ruling, surface = entrant.trial, jury.rule(entrant, go_on=False), jury.replays.surface
    if stop := ruling.stop:
        raise RefusedError(
            f"Only a survivor may query the holdout, and {label} stopped at {stage_name(stop.stage)}. {stop.detail}"
        )
    if (record := train_record(ruling)) is None:
        raise RefusedError(f"{label} lacks a TRAIN figure that the verdict needs, as its surface's returns never vary.")

    _check_closely(situation, jury, trial)
    submission = Submitted(
        candidate_id=key,
        trial_id=trial.id,
        candidate=trial.candidate,
        surface=jury.surface,
        members=surface.tape.symbols,
        features=tuple(filter(surface.market.has_feature, book.strategy_of(trial).features)),
        universe=workspace.config.surfaces[jury.surface].universe,
        delisted=workspace.config.data.delisted,
        trusted=workspace.config.data.trusted,
        quarantined=tuple(train.quarantined),
        grid=dict(book.grids[trial.id]),
        train_end=trial.train_end,
        train=record,
        cash_rate_percent=workspace.config.data.cash_rate_percent,
        adaptive=adaptive,
        principal=principal(),
    )
    needed_ir = None
    if block := state.sealed:
        for snapshot in block.snapshots:
            check_file(workspace.stores, snapshot)
        if reason := obstacle(workspace.stores, state, submission, book.strategy_of(trial), block):
            raise RefusedError(f"The query cannot be computed, and nothing was spent. {reason}")
        bars, settings = block.bars, state.policy.verdict
        needed_ir = max(edge_floor(bars, settings), decay_floor(record, bars, settings))
    return Proposal(submission, jury.residuals(entrant), situation.history.head, block, needed_ir)


def _check_closely(situation: Situation, jury: Jury, trial: Trial) -> None:
    """Repeat the lookahead check on many more dates, since nothing checks for a peek on the holdout itself."""
    candidate, surface = trial.candidate, jury.replays.surface
    try:
        plugin = jury.replays.plugin_of(candidate.code_id)
        market = surface.market.with_features(plugin.features)
        check_lookahead(plugin, candidate.params, market, surface.start - 1, THOROUGH_DATES)
    except StrategyError as error:
        if isinstance(error, LookaheadError):
            record_leak(situation.workspace, trial, error)
        raise RefusedError(f"{candidate.label} failed its last check, and nothing was spent. {error}") from error
