"""The ledger's record of research: strategies' frozen source, every trial planned, and the lifetime count N."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from pydantic import BaseModel, Field

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.events import Event
from rdco_assets.core.trial import Candidate, Param, Trial
from rdco_assets.core.units import Horizon
from rdco_assets.core.words import suggestion

SHORTEST_ID = 5
NO_TRIALS = "there is none before `rdco run`, or for a thesis `rdco thesis validate`"


class Counted(Event):
    """A row that raises N. Each states the new total, so that N can be read off the last such row."""

    cumulative_n: int


class StrategyRegistered(Event):
    kind = "strategy_registered"

    code_id: str
    name: str
    file: str
    family: str
    version: str
    sleeve: str
    mode: str
    exit_class: str
    economic_prior: str
    prior_strength: str
    features: tuple[str, ...]
    source: str

    @property
    def is_thesis(self) -> bool:
        return self.sleeve == "conviction-core"


class PlannedCell(BaseModel):
    trial_id: str
    params: dict[str, Param]
    horizon: Horizon
    constituents: tuple[Candidate, ...] = Field(default=(), exclude_if=lambda constituents: not constituents)

    @classmethod
    def of(cls, trial: Trial) -> "PlannedCell":
        cell = trial.candidate
        return cls(trial_id=trial.id, params=dict(cell.params), horizon=cell.horizon, constituents=cell.constituents)


class TrialsPlanned(Counted):
    """The new trials of one strategy on one surface. `grid` is the grid that they were taken from."""

    kind = "trials_planned"

    strategy: str
    code_id: str
    surface: str
    symbols: tuple[str, ...]
    engine: dict[str, Any]
    train_end: date
    data_version: str
    grid: dict[str, tuple[Param, ...]]
    cells: tuple[PlannedCell, ...]

    @classmethod
    def of(cls, trials: Sequence[Trial], grid: Mapping[str, tuple[Param, ...]], cumulative_n: int) -> "TrialsPlanned":
        first = trials[0]
        return cls(
            strategy=first.candidate.strategy,
            code_id=first.candidate.code_id,
            surface=first.surface,
            symbols=first.candidate.symbols,
            engine=dict(first.candidate.engine),
            train_end=first.train_end,
            data_version=first.data_version,
            grid=dict(grid),
            cells=tuple(map(PlannedCell.of, trials)),
            cumulative_n=cumulative_n,
        )

    def trial(self, cell: PlannedCell) -> Trial:
        candidate = Candidate(
            self.strategy, self.code_id, cell.params, self.symbols, cell.horizon, self.engine, cell.constituents
        )
        return Trial(candidate, self.surface, self.train_end, self.data_version)


class TrialsDeclared(Counted):
    """Trials that the user ran on the same data with other tools."""

    kind = "trials_declared"

    count: int
    note: str
    principal: str


@dataclass(frozen=True)
class TrialBook:
    """Strategies by code id, and trials and their grids by trial id, oldest first."""

    strategies: Mapping[str, StrategyRegistered]
    trials: Mapping[str, Trial]
    grids: Mapping[str, Mapping[str, tuple[Param, ...]]]
    declared: int
    n: int

    @classmethod
    def of(cls, rows: Sequence[Event], n: int) -> "TrialBook":
        planned = [(row, cell) for row in rows if isinstance(row, TrialsPlanned) for cell in row.cells]
        return cls(
            strategies={row.code_id: row for row in rows if isinstance(row, StrategyRegistered)},
            trials={cell.trial_id: row.trial(cell) for row, cell in planned},
            grids={cell.trial_id: row.grid for row, cell in planned},
            declared=sum(row.count for row in rows if isinstance(row, TrialsDeclared)),
            n=n,
        )

    def strategy_of(self, trial: Trial) -> StrategyRegistered:
        return self.strategies[trial.candidate.code_id]

    def find(self, typed: str, best: Callable[[str], str | None] = lambda name: None) -> list[Trial]:
        """All trials of the one candidate meant by a trial id, a candidate id, or the start of either.

        If it is none of those, `best` gives the id of the candidate that it names.
        """
        key = typed.strip().lower()
        meant = {
            trial.candidate.id
            for trial_id, trial in self.trials.items()
            if len(key) >= SHORTEST_ID and (trial_id.startswith(key) or trial.candidate.id.startswith(key))
        }
        if len(meant) > 1:
            raise RefusedError(f"{len(meant)} ids start with {key}. Give more of the id.")
        wanted = meant.pop() if meant else best(typed.strip())
        if found := [trial for trial in self.trials.values() if trial.candidate.id == wanted]:
            return found
        where = "`rdco status` and the report list the ids" if self.trials else NO_TRIALS
        hint = suggestion(typed.strip(), {trial.candidate.strategy for trial in self.trials.values()})
        raise RefusedError(f"No trial has the id or name {typed.strip()!r}: {where}.{hint}")
