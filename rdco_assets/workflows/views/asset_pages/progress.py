"""How far research has come, and where its tables lag the ledger."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from rdco_assets.core.words import counted, listed
from rdco_assets.storage.tables import GATE_RESULTS, SWEEP_RESULTS
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import SUPERSEDED, THESIS_SURFACE
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.last_run import LastRun


@dataclass(frozen=True, eq=False)
class Progress:
    """`unswept` and `unjudged` count trials on today's TRAIN. `earlier_end` ends an older one that was judged last."""

    state: WorkspaceState
    last: LastRun
    unswept: int
    unjudged: int
    earlier_end: date | None

    @classmethod
    def read(cls, state: WorkspaceState) -> "Progress":
        train_end = state.holdout.train_end
        with state.workspace.warehouse.read() as tables:
            last = LastRun.read(state, tables)
            swept = {key for (key,) in tables.tuples(f"SELECT trial_id FROM {SWEEP_RESULTS}")}
            older = f"SELECT max(train_end) FROM {GATE_RESULTS} WHERE train_end < ? AND stage IS DISTINCT FROM ?"
            [(earlier_end,)] = tables.tuples(older, train_end, SUPERSEDED)
        judged = {result.trial_id for result in last.results if not result.is_unswept}
        superseded = {result.trial_id for result in last.results if result.stage == SUPERSEDED}
        current = {
            key
            for key, trial in state.book.trials.items()
            if trial.train_end == train_end and trial.surface != THESIS_SURFACE
        }
        return cls(state, last, len(current - superseded - swept), len(current - judged), earlier_end)

    @cached_property
    def judged(self) -> list[GateResult]:
        """The standing results, less those of trials that have not run."""
        return [result for result in self.last.standing if not result.is_unswept]

    @property
    def lags(self) -> list[str]:
        """Why the gates' tables are not the whole of today's answer, and the command that mends it."""
        surfaces = {result.surface for result in self.last.standing} - {THESIS_SURFACE}
        gone = sorted(surfaces.difference(self.state.workspace.config.surfaces))
        lags = []
        if self.earlier_end:
            whose = "The other stored results" if self.judged else "The stored results"
            lags.append(f"{whose} are {earlier_train_text(self.state, self.earlier_end)}")
        if self.unjudged:
            lags.append(f"The gates have yet to judge {counted(self.unjudged, 'planned trial')}.")
        if gone:
            lags.append(f"rdco.toml no longer has {listed(gone)}, whose results will be superseded.")
        return [*lags, "Bring them up to date with `rdco run`."] if lags else []

    def why_empty(self, otherwise: str) -> list[str]:
        """For a gate's page with nothing to show. `otherwise` is the reason if research is up to date."""
        if not self.state.book.trials:
            return ["Nothing has been searched yet.", first_step(self.state)]
        if self.lags or self.judged:
            return self.lags or [otherwise]
        return [self.last.answer, first_step(self.state)]


def earlier_train_text(state: WorkspaceState, end: date) -> str:
    return f"of an earlier TRAIN, through {end}. TRAIN now ends on {state.holdout.train_end}."


def first_step(state: WorkspaceState) -> str:
    """The next command on the way to a first run."""
    if not state.sessions:
        return f"First get the bars of {state.benchmark} and of your surfaces: `rdco fetch`, or `rdco import FILE`."
    if not state.holdout.epoch:
        return "Seal the holdout before any search: `rdco seal`."
    return "Sweep the listed strategies: `rdco run`."
