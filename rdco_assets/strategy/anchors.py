"""A thesis's anchors, and the records of their states."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

Severity = Literal["high", "med", "low"]
AnchorState = Literal["intact", "confirmed", "broken"]


@dataclass(frozen=True)
class Anchor:
    """A fact that a conviction thesis rests on. `rdco anchor` records it as intact, confirmed or broken.

    Parameters
    ----------
    name : str
        Unique in its thesis, and at most 60 letters, digits, spaces, dots, dashes and underscores.
    severity : {"high", "med", "low"}
        The thesis exits when two high anchors stand broken, both recorded so within six months. Confirming an anchor
        of any severity adds to the position, unless a high one is broken.
    test : str, optional
        What would break or confirm it, in words. rdco never evaluates it.

    Examples
    --------
    >>> Anchor("pricing", "high", "Broken by two quarters of falls.")
    Anchor(name='pricing', severity='high', test='Broken by two quarters of falls.')
    """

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
    """An anchor's latest state and its date. With no observation it is intact, and has no date."""

    anchor: Anchor
    state: AnchorState = "intact"
    on: date | None = None
