"""Finds the trial that a user means, the bars and settings that it ran on, and its gates. It changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.trial import Trial
from rdco_assets.data.surface import Surface
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.workflows.research.judging import SweptTrials, layout_of, why_superseded
from rdco_assets.workflows.research.names import find_trials
from rdco_assets.workflows.research.strategy_files import replaced_code
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.research.theses.validating import PreparedThesis
from rdco_assets.workflows.state import WorkspaceState


@dataclass(frozen=True, eq=False)
class Sweep:
    """One surface's trials, on one TRAIN and one set of engine settings."""

    trials: SweptTrials
    name: str
    is_current: bool = True

    @property
    def surface(self) -> Surface:
        return self.trials.train.surfaces[self.name]

    @cached_property
    def ids(self) -> set[str]:
        return {trial.id for trial in self.trials.by_surface[self.name]}

    @cached_property
    def gates(self) -> SurfaceGates:
        gates = self.trials.gates(self.name, to_show=True)
        return gates if self.is_current else replace(gates, unlisted=())  # It was listed when it ran.


@dataclass(eq=False)
class TrialLookup:
    """Each surface and each thesis is laid out at most once."""

    state: WorkspaceState
    _theses: dict[str, PreparedThesis | None] = field(default_factory=dict)
    _earlier: dict[tuple[date, tuple[str, ...], str], Sweep | None] = field(default_factory=dict)

    @cached_property
    def swept(self) -> SweptTrials:
        return SweptTrials.of(self.state)

    @cached_property
    def sweeps(self) -> list[Sweep]:
        return [Sweep(self.swept, name) for name, trials in self.swept.by_surface.items() if trials]

    @cached_property
    def replaced(self) -> set[str]:
        return replaced_code(self.state.workspace, self.state.book)

    def find(self, typed: str) -> Trial:
        """A trial id means that trial. A candidate id or a name means the current trial, else the last."""
        self.state.require_epoch()
        trials = find_trials(self.state, typed)
        meant = [trial for trial in trials if trial.id.startswith(typed.strip().lower())] or trials
        return next((trial for trial in reversed(meant) if len(meant) > 1 and self.current(trial)), meant[-1])

    def find_all(self, typed_ids: Sequence[str]) -> list[Trial]:
        """A trial that is meant twice counts once."""
        return list({trial.id: trial for trial in map(self.find, split_ids(typed_ids))}.values())

    def ran_on(self, trial: Trial) -> Sweep | PreparedThesis | None:
        return self.current(trial) or self._earlier_sweep(trial)

    def current(self, trial: Trial) -> Sweep | PreparedThesis | None:
        """What it ran on, unless it is superseded."""
        state = self.state
        if trial.surface != THESIS_SURFACE:
            return next((sweep for sweep in self.sweeps if trial.id in sweep.ids), None)
        if (code_id := trial.candidate.code_id) not in self._theses:
            self._theses[code_id] = validating.current_thesis(state.workspace, state.holdout, state.book, code_id)
        prepared = self._theses[code_id]
        return prepared if prepared and prepared.trial == trial else None

    def superseded(self, trial: Trial) -> GateResult:
        book = self.state.book
        if trial.surface == THESIS_SURFACE:
            return validating.superseded(book, trial)
        return GateResult.superseded(trial, book.strategy_of(trial).family, why_superseded(trial, self.swept.train))

    def _earlier_sweep(self, trial: Trial) -> Sweep | None:
        """What a superseded trial ran on, if today's bars still give exactly that."""
        if (key := layout_of(trial)) not in self._earlier:
            trials = SweptTrials.as_it_ran(self.state, trial)
            self._earlier[key] = Sweep(trials, trial.surface, is_current=False) if trials else None
        sweep = self._earlier[key]
        return sweep if sweep and trial.id in sweep.ids else None


def split_ids(typed_ids: Sequence[str]) -> list[str]:
    """Each may hold several, with commas between them."""
    if names := [name.strip() for typed in typed_ids for name in typed.split(",") if name.strip()]:
        return names
    raise RefusedError("Give at least one id, or a strategy's name.")
