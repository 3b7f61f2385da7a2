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
from rdco_assets.workflows.state import Situation
from rdco_assets.workflows.trading.mandates import Appointment, active_appointments, appointments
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
    trading: list[Appointment]
    edited: list[str]
    notes: list[str]
    next_step: str


def status(workspace: Workspace) -> Status:
    situation = Situation.of(workspace)
    state = situation.holdout
    with workspace.warehouse.read() as tables:
        results = ranked(tables.rows(GATE_RESULTS, GateResult, "train_end = ?", state.train_end))
        plan_notes = tables.rows(PLAN_NOTES, Note, "NOT is_fault")
    survivors = [result for result in results if result.passed and result.candidate_id not in state.failed]
    edited = edited_files(workspace, situation.book)
    trading = active_appointments(situation.history)
    return Status(
        as_of=situation.as_of,
        pinned=state.pin is not None,
        train_end=state.train_end,
        n=situation.book.n,
        next_reseal=next_reseal_date(state, situation.sessions),
        blocks=list(state.all_blocks.values()),
        results=results,
        survivors=survivors,
        queries=list(state.queries.values()),
        trading=trading,
        edited=edited,
        notes=[f"{note.subject}: {note.detail}" for note in plan_notes] + _notes(situation, edited),
        next_step=_next_step(situation, results, survivors),
    )


def holdout_news(workspace: Workspace, since: int) -> list[str]:
    """What has happened to the holdout since the ledger had this many rows."""
    return [line for entry in workspace.stores.history().entries[since:] if (line := headline(entry))]


def _notes(situation: Situation, edited: list[str]) -> list[str]:
    state = situation.holdout
    notes = [
        f"{file} has changed or gone since it was swept. Its trials, queries and orders use the registered copy."
        for file in edited
    ]
    if state.epoch:
        notes += studied_warnings(state.epoch.studied, state.epoch.first_block)
    if not state.sealed and (day := next_budget_date(state, situation.sessions)):
        notes.append(f"There is no holdout capacity in new dates until the reseal of {day}.")
    if situation.amendment:
        notes.append(amendment_text(situation.amendment))
    elif deferred := state.policy.differences(state.wanted(state.written)):
        notes.append(f"These edits to the policy wait for the next block: {'; '.join(deferred)}.")
    return notes + list(_members_held_back(situation))


def _members_held_back(situation: Situation) -> Iterator[str]:
    workspace, state = situation.workspace, situation.holdout
    blocks = [block for block in state.symbol_blocks.values() if block.state != "TRAIN"]
    indexes = {name: one.universe for name, one in workspace.config.surfaces.items() if one.universe}
    if blocks and indexes:
        lists = read_lists(workspace.stores, state).through(state.train_end or date.min)
        for (name, universe), block in product(indexes.items(), blocks):
            if members := sorted(lists.related(universe, block.symbols)):
                yield f"Block {block.id} holds back {listed(members)}, which the surface {name} counts as missing."


def _next_step(situation: Situation, results: list[GateResult], survivors: list[GateResult]) -> str:
    state = situation.holdout
    if not situation.sessions:
        return f"Get the bars of {situation.benchmark} and of your surfaces: `rdco fetch`, or `rdco import FILE`."
    if not state.epoch:
        return "Seal the holdout before any search: `rdco seal`."
    if situation.duty:
        return "Holdout work is due: `rdco run`."
    if not results:
        return "Sweep the listed strategies: `rdco run`."
    waiting = [result for result in survivors if result.candidate_id not in state.queries]
    if state.queue and state.answering:
        move = f"rdco holdout submit {state.queue[0].submission.trial_id} --block {state.answering[0].id}"
        return f"The queue waits for the next date block. To ask other symbols now, in its place, `{move}`."
    if state.queue:
        return "The queue is answered when the next block is sealed. Keep importing bars, and `rdco run`."
    mandates = appointments(situation.history)
    deployed = {one.frozen.candidate.id for one in mandates if one.frozen and one.origin == "deployed"}
    if passed := [
        q.submission.trial_id for key, q in state.queries.items() if q.verdict == "PASS" and key not in deployed
    ]:
        return f"Read the evidence in `rdco report`; to trade it on paper, `rdco deploy {passed[0]}`."
    if any(not one.retired_on for one in mandates):
        return "`rdco daily` after each close, and `rdco today` in the morning."
    if waiting:
        best = waiting[0].trial_id
        choice = f" --block {state.answering[0].id}" if state.answering and not state.sealed else ""
        return f"Read `rdco explain {best}`; to ask the holdout, `rdco holdout submit {best}{choice}`."
    return (
        f"See `rdco report`, or `rdco explain {results[0].trial_id}` for the closest trial. The holdout needs no query."
    )
