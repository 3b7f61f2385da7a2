"""A thesis's anchors: the facts that it rests on, and what the owner has seen of them."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

Severity = Literal["high", "med", "low"]
AnchorState = Literal["intact", "confirmed", "broken"]


@dataclass(frozen=True)
class Anchor:
    """A fact that the thesis rests on. `test` says in words what would break or confirm it."""

    name: str
    severity: Severity
    test: str = ""


@dataclass(frozen=True)
class Observation:
    """An anchor's state on a date. Nothing acts on it before the close of `known_on`."""

    anchor: str
    state: AnchorState
    on: date
    known_on: date


@dataclass(frozen=True)
class AnchorStanding:
    """An anchor with no observation is intact, and has no date."""

    anchor: Anchor
    state: AnchorState = "intact"
    on: date | None = None
