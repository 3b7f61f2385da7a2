"""Candidates and trials, and their ids."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from rdco_assets.core.ids import content_id
from rdco_assets.core.units import Horizon

Param = bool | int | float | str | None
Params = Mapping[str, Param]


@dataclass(frozen=True)
class Candidate:
    """Strategy code x parameters x surface members x horizon x engine settings. `strategy` is only its label.

    An ensemble has `constituents`. Its code holds theirs, so they add nothing to its id.
    """

    strategy: str
    code_id: str
    params: Params
    symbols: tuple[str, ...]
    horizon: Horizon
    engine: Mapping[str, Any]
    constituents: tuple["Candidate", ...] = ()

    @cached_property
    def id(self) -> str:
        return "c" + content_id(self.code_id, dict(self.params), self.symbols, self.horizon, dict(self.engine))

    @property
    def cells(self) -> tuple["Candidate", ...]:
        """The single-strategy candidates that it trades: an ensemble's constituents, else itself."""
        return self.constituents or (self,)

    @property
    def arguments(self) -> str:
        """Its parameters as text, or for an ensemble its constituents' labels."""
        return ", ".join(candidate.label for candidate in self.constituents) or spell_params(self.params)

    @property
    def label(self) -> str:
        return f"{self.strategy}({self.arguments}) {self.horizon}"


@dataclass(frozen=True)
class Trial:
    """A candidate on one TRAIN end and data version. `surface` is the name that its members had when planned."""

    candidate: Candidate
    surface: str
    train_end: date
    data_version: str

    @cached_property
    def id(self) -> str:
        return "t" + content_id(self.candidate.id, self.train_end.isoformat(), self.data_version)


def spell_params(params: Params) -> str:
    """Parameters as they would be written in a call."""
    return ", ".join(f"{name}={value!r}" for name, value in sorted(params.items()))
