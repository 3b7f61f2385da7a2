"""`rdco status`: where the workspace stands, and what to do next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import product

from rdco_assets.core.words import listed
from rdco_assets.execution.mandates import MandateGrant, active_grants
from rdco_assets.holdout.guard import next_task
from rdco_assets.holdout.ledger.blocks import Block, Query
from rdco_assets.holdout.ledger.headlines import amendment_text, open_query_text
from rdco_assets.holdout.ledger.rows import PolicyAmended
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.seal.reseal_calendar import next_budget_date, next_reseal_date
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.storage.tables import GATE_RESULTS, PLAN_NOTES
from rdco_assets.validation.gates.funnel import ranked
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.workflows.holdout.sealing import studied_warnings
from rdco_assets.workflows.research.planning import Note
from rdco_assets.workflows.research.strategy_files import edited_files
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.corrections import corrections
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Status:
    """`results` and `survivors` are as of the last run, less what TRAIN's growth or a FAIL has outdated since."""

    as_of: date | None
    pinned: bool
    train_end: date | None
    n: int
    next_reseal: date | None
    blocks: list[Block]
    results: list[GateResult]
    survivors: list[GateResult]
    queries: list[Query]
    trading: list[MandateGrant]
    edited: list[str]
    notes: list[str]
    next_step: str


def status(state: WorkspaceState) -> Status:
    workspace, holdout, sessions = state.workspace, state.holdout, state.sessions
    with workspace.warehouse.read() as tables:
        results = ranked(tables.rows(GATE_RESULTS, GateResult, "train_end = ?", holdout.train_end))
        notes = [f"{note.subject}: {note.detail}" for note in tables.rows(PLAN_NOTES, Note, "NOT is_fault")]
    survivors = [result for result in results if result.passed and result.candidate_id not in holdout.failed]
    edited = edited_files(workspace, state.book)
    wrong = corrections(state, survivors)
    notes += wrong.notes
    step = wrong.step or _next_step(holdout, sessions, state.grants, results, survivors, wrong.blocked)
    no_bars = f"Get the bars of {state.benchmark} and of your surfaces: `rdco fetch`, or `rdco import FILE`."
    return Status(
        as_of=state.as_of,
        pinned=holdout.pin is not None,
        train_end=holdout.train_end,
        n=state.book.n,
        next_reseal=next_reseal_date(holdout, sessions),
        blocks=list(holdout.all_blocks.values()),
        results=results,
        survivors=survivors,
        queries=list(holdout.queries.values()),
        trading=active_grants(state.grants),
        edited=edited,
        notes=[*notes, *_notes(holdout, sessions, state.amendment, edited), *_members_held_back(workspace, holdout)],
        next_step=step if sessions else no_bars,
    )


def read_status(workspace: Workspace) -> Status:
    return status(WorkspaceState.read(workspace))


def _notes(
    holdout: HoldoutState, sessions: Sequence[date], amendment: PolicyAmended | None, edited: list[str]
) -> Iterator[str]:
    for file in edited:
        yield f"{file} has changed or gone since it was swept. Its trials, queries and orders use the registered copy."
    for query in holdout.interrupted:
        yield open_query_text(query.submission.trial_id, query.fault or "")
    if holdout.epoch:
        yield from studied_warnings(holdout.epoch.studied, holdout.epoch.first_block)
    if not holdout.sealed and (day := next_budget_date(holdout, sessions)):
        yield f"There is no holdout capacity in new dates until the reseal of {day}."
    if amendment:
        yield amendment_text(amendment)
    elif deferred := holdout.policy.differences(holdout.requested(holdout.written)):
        yield f"These edits to the policy wait for the next block: {'; '.join(deferred)}."


def _members_held_back(workspace: Workspace, holdout: HoldoutState) -> Iterator[str]:
    blocks = [block for block in holdout.symbol_blocks.values() if block.state != "TRAIN"]
    indexes = {name: surface.universe for name, surface in workspace.config.surfaces.items() if surface.universe}
    if blocks and indexes:
        lists = read_lists(workspace.stores, holdout).through(holdout.train_end or date.min)
        for (name, universe), block in product(indexes.items(), blocks):
            if members := sorted(lists.related(universe, block.symbols)):
                yield f"Block {block.id} holds back {listed(members)}, which the surface {name} counts as missing."


def _next_step(
    holdout: HoldoutState,
    sessions: Sequence[date],
    grants: Sequence[MandateGrant],
    results: list[GateResult],
    survivors: list[GateResult],
    blocked: set[str],
) -> str:
    if not holdout.epoch:
        return "Seal the holdout before any search: `rdco seal`."
    if next_task(holdout, sessions):
        return "Holdout work is due: `rdco run`."
    if not results:
        return "Sweep the listed strategies: `rdco run`."
    if holdout.queue and holdout.answering:
        move = f"rdco holdout submit {holdout.queue[0].submission.trial_id} --block {holdout.answering[0].id}"
        return f"The queue waits for the next date block. To ask other symbols now, in its place, `{move}`."
    if holdout.queue:
        return "The queue is answered when the next block is sealed. Keep importing bars, and `rdco run`."
    undeployed = holdout.passed - {grant.candidate_id for grant in grants if grant.origin == "deployed"}
    deployable = (query.submission.trial_id for key, query in holdout.queries.items() if key in undeployed)
    if passed := [trial_id for trial_id in deployable if trial_id not in blocked]:
        return f"Read the evidence in `rdco report`; to trade it on paper, `rdco deploy {passed[0]}`."
    if active_grants(grants):
        return "`rdco daily` after each close, and `rdco today` in the morning."
    unasked = [result.trial_id for result in survivors if result.candidate_id not in holdout.queries]
    if waiting := [trial_id for trial_id in unasked if trial_id not in blocked]:
        choice = f" --block {holdout.answering[0].id}" if holdout.answering and not holdout.sealed else ""
        return f"Read `rdco explain {waiting[0]}`; to ask the holdout, `rdco holdout submit {waiting[0]}{choice}`."
    if unasked:
        return (
            f"The survivors need another block, and the next date block is sealed on "
            f"{next_budget_date(holdout, sessions)}. Keep importing bars, and `rdco run`."
        )
    closest = results[0].trial_id
    return f"See `rdco report`, or `rdco explain {closest}` for the closest trial. The holdout needs no query."
