"""`rdco status`: where the workspace stands, and what to do next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import product

from rdco_assets.core.words import listed
from rdco_assets.execution.mandates import MandateGrant, active_grants
from rdco_assets.holdout.ledger.blocks import Block, Query
from rdco_assets.holdout.ledger.headlines import amendment_text, open_query_text
from rdco_assets.holdout.ledger.rows import PolicyAmended, StartedAfresh
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.seal.reseal_calendar import next_budget_date, next_reseal_date
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.report.book_content import Action
from rdco_assets.storage.tables import PLAN_NOTES
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.workflows.holdout.sealing import studied_warnings
from rdco_assets.workflows.research.planning import Note
from rdco_assets.workflows.research.strategy_files import edited_files
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.actions import pending_actions
from rdco_assets.workflows.views.corrections import corrections
from rdco_assets.workflows.views.last_run import LastRun
from rdco_assets.workflows.views.next_step import next_step
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Status:
    """`results` and `survivors` are as of the last run, less what TRAIN's growth or a FAIL has outdated since.

    `standing` are the results that are not superseded, best first, and `answer` says how many of them survived.
    """

    as_of: date | None
    pinned: bool
    train_end: date | None
    n: int
    next_reseal: date | None
    blocks: list[Block]
    answer: str
    actions: list[Action]
    results: list[GateResult]
    standing: list[GateResult]
    survivors: list[GateResult]
    queries: list[Query]
    trading: list[MandateGrant]
    edited: list[str]
    left_out: list[str]
    notes: list[str]
    next_step: str

    @property
    def urgent(self) -> list[Action]:
        return [action for action in self.actions if action.is_urgent]


def status(state: WorkspaceState, *, recheck: bool = False) -> Status:
    workspace, holdout, sessions = state.workspace, state.holdout, state.sessions
    with workspace.warehouse.read() as tables:
        last = LastRun.read(state, tables)
        planned = {f"{note.subject}: {note.detail}": note.is_fault for note in tables.rows(PLAN_NOTES, Note)}
    edited = edited_files(workspace, state.book)
    wrong = corrections(state, last.survivors)
    return Status(
        as_of=state.as_of,
        pinned=holdout.pin is not None,
        train_end=holdout.train_end,
        n=state.book.n,
        next_reseal=next_reseal_date(holdout, sessions),
        blocks=list(holdout.all_blocks.values()),
        answer=last.answer,
        actions=pending_actions(state),
        results=last.results,
        standing=last.standing,
        survivors=last.survivors,
        queries=list(holdout.queries.values()),
        trading=active_grants(state.grants),
        edited=edited,
        left_out=[text for text, is_fault in planned.items() if is_fault],
        notes=[
            *(text for text, is_fault in planned.items() if not is_fault),
            *wrong.notes,
            *_notes(holdout, sessions, state.amendment, edited),
            *_members_held_back(workspace, holdout),
            *map(_fresh_start_note, state.history.of(StartedAfresh)),
        ],
        next_step=wrong.step or next_step(state, last.results, last.survivors, wrong.blocked, recheck=recheck),
    )


def read_status(workspace: Workspace) -> Status:
    return status(WorkspaceState.read(workspace), recheck=True)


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


def _fresh_start_note(start: StartedAfresh) -> str:
    sealed = f", which had sealed the dates through {start.sealed_through}" if start.sealed_through else ""
    return f"This count was started afresh. N lacks the trials of the ledger before it{sealed}."


def _members_held_back(workspace: Workspace, holdout: HoldoutState) -> Iterator[str]:
    blocks = [block for block in holdout.symbol_blocks.values() if block.state != "TRAIN"]
    indexes = {name: surface.universe for name, surface in workspace.config.surfaces.items() if surface.universe}
    if blocks and indexes:
        lists = read_lists(workspace.stores, holdout).through(holdout.train_end or date.min)
        for (name, universe), block in product(indexes.items(), blocks):
            if members := sorted(lists.related(universe, block.symbols)):
                yield f"Block {block.id} holds back {listed(members)}, which the surface {name} counts as missing."
