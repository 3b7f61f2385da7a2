"""`rdco status`: where the workspace stands, and what to do next."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import product

from rdco_assets.core.words import listed
from rdco_assets.holdout.ledger.blocks import Block, Query
from rdco_assets.holdout.ledger.headlines import amendment_text, headline
from rdco_assets.holdout.seal.capacity import next_budget_date
from rdco_assets.holdout.seal.reseal_calendar import next_reseal_date
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.storage.tables import GATE_RESULTS, PLAN_NOTES
from rdco_assets.validation.gates.results import GateResult, ranked
from rdco_assets.workflows.holdout.sealing import studied_warnings
from rdco_assets.workflows.research.planning import Note
from rdco_assets.workflows.research.strategy_files import edited_files
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading.mandates import MandateGrant, active_grants, mandate_grants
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


def status(workspace: Workspace) -> Status:
    state = WorkspaceState.of(workspace)
    holdout = state.holdout
    with workspace.warehouse.read() as tables:
        results = ranked(tables.rows(GATE_RESULTS, GateResult, "train_end = ?", holdout.train_end))
        plan_notes = tables.rows(PLAN_NOTES, Note, "NOT is_fault")
    survivors = [result for result in results if result.passed and result.candidate_id not in holdout.failed]
    edited = edited_files(workspace, state.book)
    trading = active_grants(state.history)
    return Status(
        as_of=state.as_of,
        pinned=holdout.pin is not None,
        train_end=holdout.train_end,
        n=state.book.n,
        next_reseal=next_reseal_date(holdout, state.sessions),
        blocks=list(holdout.all_blocks.values()),
        results=results,
        survivors=survivors,
        queries=list(holdout.queries.values()),
        trading=trading,
        edited=edited,
        notes=[f"{note.subject}: {note.detail}" for note in plan_notes] + _notes(state, edited),
        next_step=_next_step(state, results, survivors),
    )


def holdout_headlines(workspace: Workspace, since: int) -> list[str]:
    """What has happened to the holdout since the ledger had this many rows."""
    return [line for entry in workspace.stores.history().entries[since:] if (line := headline(entry))]


def _notes(state: WorkspaceState, edited: list[str]) -> list[str]:
    holdout = state.holdout
    notes = [
        f"{file} has changed or gone since it was swept. Its trials, queries and orders use the registered copy."
        for file in edited
    ]
    if holdout.epoch:
        notes += studied_warnings(holdout.epoch.studied, holdout.epoch.first_block)
    if not holdout.sealed and (day := next_budget_date(holdout, state.sessions)):
        notes.append(f"There is no holdout capacity in new dates until the reseal of {day}.")
    if state.amendment:
        notes.append(amendment_text(state.amendment))
    elif deferred := holdout.policy.differences(holdout.requested(holdout.written)):
        notes.append(f"These edits to the policy wait for the next block: {'; '.join(deferred)}.")
    return notes + list(_members_held_back(state))


def _members_held_back(state: WorkspaceState) -> Iterator[str]:
    workspace, holdout = state.workspace, state.holdout
    blocks = [block for block in holdout.symbol_blocks.values() if block.state != "TRAIN"]
    indexes = {name: surface.universe for name, surface in workspace.config.surfaces.items() if surface.universe}
    if blocks and indexes:
        lists = read_lists(workspace.stores, holdout).through(holdout.train_end or date.min)
        for (name, universe), block in product(indexes.items(), blocks):
            if members := sorted(lists.related(universe, block.symbols)):
                yield f"Block {block.id} holds back {listed(members)}, which the surface {name} counts as missing."


def _next_step(state: WorkspaceState, results: list[GateResult], survivors: list[GateResult]) -> str:
    holdout = state.holdout
    if not state.sessions:
        return f"Get the bars of {state.benchmark} and of your surfaces: `rdco fetch`, or `rdco import FILE`."
    if not holdout.epoch:
        return "Seal the holdout before any search: `rdco seal`."
    if state.task:
        return "Holdout work is due: `rdco run`."
    if not results:
        return "Sweep the listed strategies: `rdco run`."
    waiting = [result for result in survivors if result.candidate_id not in holdout.queries]
    if holdout.queue and holdout.answering:
        move = f"rdco holdout submit {holdout.queue[0].submission.trial_id} --block {holdout.answering[0].id}"
        return f"The queue waits for the next date block. To ask other symbols now, in its place, `{move}`."
    if holdout.queue:
        return "The queue is answered when the next block is sealed. Keep importing bars, and `rdco run`."
    mandates = mandate_grants(state.history)
    deployed = {grant.frozen.candidate.id for grant in mandates if grant.frozen and grant.origin == "deployed"}
    if passed := [
        q.submission.trial_id for key, q in holdout.queries.items() if q.verdict == "PASS" and key not in deployed
    ]:
        return f"Read the evidence in `rdco report`; to trade it on paper, `rdco deploy {passed[0]}`."
    if any(not grant.retired_on for grant in mandates):
        return "`rdco daily` after each close, and `rdco today` in the morning."
    if waiting:
        best = waiting[0].trial_id
        choice = f" --block {holdout.answering[0].id}" if holdout.answering and not holdout.sealed else ""
        return f"Read `rdco explain {best}`; to ask the holdout, `rdco holdout submit {best}{choice}`."
    return (
        f"See `rdco report`, or `rdco explain {results[0].trial_id}` for the closest trial. The holdout needs no query."
    )
