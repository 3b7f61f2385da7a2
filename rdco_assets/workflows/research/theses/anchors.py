"""`rdco anchor` and `rdco thesis history`: the owner's record of a thesis's anchors."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import cast, get_args

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed, suggestion
from rdco_assets.execution.mandates import active_grants
from rdco_assets.holdout.ledger.anchor_records import AnchorRecorded, as_dated
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.strategy.anchors import AnchorState
from rdco_assets.strategy.thesis import Standing, Thesis
from rdco_assets.workflows.research.theses.registry import FrozenThesis, find, present, standing, today, unrecorded
from rdco_assets.workflows.state import WorkspaceState, locked_state, principal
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


def overview(workspace: Workspace, typed: str) -> Overview:
    state = WorkspaceState.read(workspace)
    return _overview(state.holdout, find(workspace, state.book, typed))


def record(workspace: Workspace, typed: str, typed_records: Sequence[AnchorInput]) -> Recording:
    """Record all of them or none. It freezes the thesis too, at no cost in trials."""
    with locked_state(workspace) as state:
        found, earlier = find(workspace, state.book, typed), state.holdout
        before = _overview(earlier, found)
        on_record = {(row.anchor, row.on): (row.state, row.note) for row in before.records}
        checked = [_checked(found.thesis, given, min(before.day, today())) for given in typed_records]
        latest = {(row.anchor, row.on): row for row in checked}
        added = [row for key, row in latest.items() if on_record.get(key) != (row.state, row.note)]
        state.record(*unrecorded(state.book, found), *added)
    hindsight = sum(row.is_back_dated and row.on > (earlier.train_end or date.max) for row in added)
    copies = {key for key, strategy in state.book.strategies.items() if strategy.name == found.thesis.name}
    followers = (
        Follower(
            grant.mandate,
            grant.code_id == found.strategy.code_id,
            was_out=standing(state.book, earlier, grant.code_id).exit_fired,
            is_out=standing(state.book, state.holdout, grant.code_id).exit_fired,
        )
        for grant in active_grants(state.grants)
        if grant.code_id and grant.code_id in copies
    )
    return Recording(added, hindsight, _overview(state.holdout, found), list(dict.fromkeys(followers)))


def _overview(holdout: HoldoutState, found: FrozenThesis) -> Overview:
    day, records = present(holdout), list(holdout.records_of(found.thesis.name).values())
    return Overview(found, day, found.thesis.standing(as_dated(records), day), records)


def _checked(thesis: Thesis, given: AnchorInput, default_day: date) -> AnchorRecorded:
    names, state, on = [anchor.name for anchor in thesis.anchors], given.state.lower(), given.on or default_day
    if given.anchor not in names:
        hint = suggestion(given.anchor, names) or f" It has {listed(names)}."
        raise RefusedError(f"{given.place}{thesis.name} has no anchor {given.anchor!r}.{hint}")
    if state not in get_args(AnchorState):
        raise RefusedError(f"{given.place}the state {given.state!r} is none of {listed(get_args(AnchorState))}.")
    if on > today():
        raise RefusedError(f"{given.place}{on} has not come yet in New York. Record it once it has happened.")
    if len(given.note) > MAX_NOTE_LENGTH:
        raise RefusedError(f"{given.place}a note may have {MAX_NOTE_LENGTH:,} characters. Shorten it.")
    return AnchorRecorded(
        thesis=thesis.name,
        anchor=given.anchor,
        state=cast(AnchorState, state),
        on=on,
        recorded_on=today(),
        note=given.note.encode(errors="replace").decode(),
        principal=principal(),
    )
