"""`rdco anchor` and `rdco thesis history`: the owner's record of a thesis's anchors."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import cast, get_args

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed, suggestion
from rdco_assets.holdout.ledger.anchor_records import AnchorRecorded, as_dated
from rdco_assets.strategy.anchors import AnchorState
from rdco_assets.strategy.thesis import Standing, Thesis
from rdco_assets.workflows.research.theses.registry import FrozenThesis, find, present, standing, today, unrecorded
from rdco_assets.workflows.state import WorkspaceState, principal
from rdco_assets.workflows.trading.mandates import active_grants
from rdco_assets.workspace import Workspace

MAX_NOTE_LENGTH = 2000


@dataclass(frozen=True)
class AnchorInput:
    """A record as it was typed. With no date it is the pipeline date's if that is pinned, and otherwise today's."""

    anchor: str
    state: str
    on: date | None
    note: str = ""
    place: str = ""


@dataclass(frozen=True)
class Overview:
    """A thesis on `day`, with all of its records."""

    found: FrozenThesis
    day: date
    standing: Standing
    records: list[AnchorRecorded]


@dataclass(frozen=True)
class Follower:
    """A mandate that trades by a frozen copy of the thesis. `is_current` unless the file has been edited since."""

    mandate: str
    is_current: bool
    was_out: bool
    is_out: bool


@dataclass(frozen=True)
class Recording:
    """`added` leaves out what was on record already. `hindsight` counts those that are back-dated past TRAIN."""

    added: list[AnchorRecorded]
    hindsight: int
    after: Overview
    followers: list[Follower]


def overview(state: WorkspaceState, found: FrozenThesis) -> Overview:
    day, records = present(state), list(state.holdout.records_of(found.thesis.name).values())
    return Overview(found, day, found.thesis.standing(as_dated(records), day), records)


def record(workspace: Workspace, typed: str, typed_records: Sequence[AnchorInput]) -> Recording:
    """Record all of the typed_records or none. It freezes the thesis too, at no cost in trials."""
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        found = find(state, typed)
        before = overview(state, found)
        on_record = {(record.anchor, record.on): (record.state, record.note) for record in before.records}
        checked = [_checked(found.thesis, typed, min(before.day, today())) for typed in typed_records]
        latest = {(record.anchor, record.on): record for record in checked}
        added = [record for key, record in latest.items() if on_record.get(key) != (record.state, record.note)]
        earlier, state = state, state.record(*unrecorded(state, found), *added)
        train_end = state.holdout.train_end or date.max
        hindsight = sum(record.is_back_dated and record.on > train_end for record in added)
        return Recording(added, hindsight, overview(state, found), _followers(found, earlier, state))


def _followers(found: FrozenThesis, before: WorkspaceState, after: WorkspaceState) -> list[Follower]:
    copies = {key for key, strategy in before.book.strategies.items() if strategy.name == found.thesis.name}
    followers = (
        Follower(
            grant.mandate,
            grant.code_id == found.strategy.code_id,
            was_out=standing(before, grant.code_id, present(before)).exit_fired,
            is_out=standing(after, grant.code_id, present(after)).exit_fired,
        )
        for grant in active_grants(after.history)
        if grant.code_id and grant.code_id in copies
    )
    return list(dict.fromkeys(followers))


def _checked(thesis: Thesis, typed_record: AnchorInput, default_day: date) -> AnchorRecorded:
    names, state, on = (
        [anchor.name for anchor in thesis.anchors],
        typed_record.state.lower(),
        typed_record.on or default_day,
    )
    if typed_record.anchor not in names:
        hint = suggestion(typed_record.anchor, names) or f" It has {listed(names)}."
        raise RefusedError(f"{typed_record.place}{thesis.name} has no anchor {typed_record.anchor!r}.{hint}")
    if state not in get_args(AnchorState):
        raise RefusedError(
            f"{typed_record.place}the state {typed_record.state!r} is none of {listed(get_args(AnchorState))}."
        )
    if on > today():
        raise RefusedError(f"{typed_record.place}{on} has not come yet in New York. Record it once it has happened.")
    if len(typed_record.note) > MAX_NOTE_LENGTH:
        raise RefusedError(f"{typed_record.place}a note may have {MAX_NOTE_LENGTH:,} characters. Shorten it.")
    return AnchorRecorded(
        thesis=thesis.name,
        anchor=typed_record.anchor,
        state=cast(AnchorState, state),
        on=on,
        recorded_on=today(),
        note=typed_record.note.encode(errors="replace").decode(),
        principal=principal(),
    )
