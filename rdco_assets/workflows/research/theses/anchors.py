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
from rdco_assets.workflows.state import Situation, principal
from rdco_assets.workflows.trading.mandates import active_appointments
from rdco_assets.workspace import Workspace

MAX_NOTE_LENGTH = 2000


@dataclass(frozen=True)
class Sighting:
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


def overview(situation: Situation, found: FrozenThesis) -> Overview:
    day, records = present(situation), list(situation.holdout.records_of(found.thesis.name).values())
    return Overview(found, day, found.thesis.standing(as_dated(records), day), records)


def record(workspace: Workspace, typed: str, sightings: Sequence[Sighting]) -> Recording:
    """Record all of the sightings or none. It freezes the thesis too, at no cost in trials."""
    with workspace.lock():
        situation = Situation.of(workspace)
        found = find(situation, typed)
        before = overview(situation, found)
        on_record = {(one.anchor, one.on): (one.state, one.note) for one in before.records}
        checked = [_checked(found.thesis, one, min(before.day, today())) for one in sightings]
        latest = {(one.anchor, one.on): one for one in checked}
        added = [one for key, one in latest.items() if on_record.get(key) != (one.state, one.note)]
        earlier, situation = situation, situation.record(*unrecorded(situation, found), *added)
        train_end = situation.holdout.train_end or date.max
        hindsight = sum(one.is_back_dated and one.on > train_end for one in added)
        return Recording(added, hindsight, overview(situation, found), _followers(found, earlier, situation))


def _followers(found: FrozenThesis, before: Situation, after: Situation) -> list[Follower]:
    copies = {key for key, one in before.book.strategies.items() if one.name == found.thesis.name}
    followers = (
        Follower(
            one.mandate,
            one.code_id == found.strategy.code_id,
            was_out=standing(before, one.code_id, present(before)).exit_fired,
            is_out=standing(after, one.code_id, present(after)).exit_fired,
        )
        for one in active_appointments(after.history)
        if one.code_id and one.code_id in copies
    )
    return list(dict.fromkeys(followers))


def _checked(thesis: Thesis, sighting: Sighting, default_day: date) -> AnchorRecorded:
    names, state, on = [one.name for one in thesis.anchors], sighting.state.lower(), sighting.on or default_day
    if sighting.anchor not in names:
        hint = suggestion(sighting.anchor, names) or f" It has {listed(names)}."
        raise RefusedError(f"{sighting.place}{thesis.name} has no anchor {sighting.anchor!r}.{hint}")
    if state not in get_args(AnchorState):
        raise RefusedError(f"{sighting.place}the state {sighting.state!r} is none of {listed(get_args(AnchorState))}.")
    if on > today():
        raise RefusedError(f"{sighting.place}{on} has not come yet in New York. Record it once it has happened.")
    if len(sighting.note) > MAX_NOTE_LENGTH:
        raise RefusedError(f"{sighting.place}a note may have {MAX_NOTE_LENGTH:,} characters. Shorten it.")
    return AnchorRecorded(
        thesis=thesis.name,
        anchor=sighting.anchor,
        state=cast(AnchorState, state),
        on=on,
        recorded_on=today(),
        note=sighting.note.encode(errors="replace").decode(),
        principal=principal(),
    )
