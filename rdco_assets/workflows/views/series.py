"""A counted trial's returns, weights and trades on TRAIN, with their dates. Nothing is stored, and N does not move."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
import polars as pl

from rdco_assets.core.errors import RefusedError, StrategyError
from rdco_assets.core.trial import Trial
from rdco_assets.core.units import Floats
from rdco_assets.discovery.sweep import candidate_weights
from rdco_assets.engine.holdings import Holdings
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import statement
from rdco_assets.validation.measure.thesis_backtest import thesis_backtest, thesis_decisions
from rdco_assets.workflows.research.theses.validating import PreparedThesis
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.lookup import Sweep, TrialLookup
from rdco_assets.workspace import Workspace

# The most by which a day's return may differ from the stored one, for the backtest to be the same.
SAME_RETURN = 1e-8

# It is told which trial an id or a name means.
Tell = Callable[[str], None]


def _ignore(text: str) -> None:
    return None


def returns_table(workspace: Workspace, typed_ids: Sequence[str], tell: Tell = _ignore) -> pl.DataFrame:
    """`date`, and a column for each trial, which is null outside its scored dates."""
    lookup, frames = TrialLookup(WorkspaceState.read(workspace)), []
    for trial in lookup.find_all(typed_ids):
        ran_on = _ran_on(lookup, trial, tell)
        frames.append(pl.DataFrame({"date": ran_on.surface.scored_dates, trial.id: _judged_returns(trial, ran_on)}))
    dates = pl.concat(frame.select("date") for frame in frames).unique().sort("date")
    return reduce(lambda table, own: table.join(own, "date", "left", maintain_order="left"), frames, dates)


def weights_table(workspace: Workspace, typed_id: str, *, target: bool, tell: Tell = _ignore) -> pl.DataFrame:
    """`date`, and a column for each symbol: what it held at that close, or what its strategy asked for there."""
    holdings, targets = _rerun_typed(workspace, typed_id, tell)
    weights = np.nan_to_num(targets[holdings.start :]) if target else holdings.weights
    return pl.DataFrame({"date": holdings.dates, **dict(zip(holdings.tape.symbols, weights.T, strict=True))})


def trades_table(workspace: Workspace, typed_id: str, *, round_trips: bool, tell: Tell = _ignore) -> pl.DataFrame:
    holdings, _ = _rerun_typed(workspace, typed_id, tell)
    return holdings.round_trips() if round_trips else holdings.fills()


def rerun(trial: Trial, ran_on: Sweep | PreparedThesis) -> tuple[Holdings, Floats]:
    """The judged backtest's holdings, and its target weights. Raises `StrategyError` if it cannot be repeated."""
    surface, candidate, judged = ran_on.surface, trial.candidate, _judged_returns(trial, ran_on)
    tape, engine = surface.tape, EngineSettings(**candidate.engine)
    if isinstance(ran_on, PreparedThesis):
        targets, decisions = thesis_decisions(ran_on.found.thesis, ran_on.stakes, surface, engine)
        fills = statement(tape, *decisions, surface.start)
    else:
        targets = candidate_weights(ran_on.gates.replays.plugin_of(candidate.code_id), candidate, surface)
        fills = statement(tape, targets, candidate.horizon, engine, surface.start)
    holdings = Holdings(tape, fills, surface.start)
    if (differing := np.flatnonzero(np.abs(holdings.returns - judged) > SAME_RETURN)).size:
        raise StrategyError(
            f"{candidate.label} no longer gives the returns that were judged, from {holdings.dates[differing[0]]} on. "
            "A library that it uses may have changed. Its stored returns stand."
        )
    return holdings, targets


def _rerun_typed(workspace: Workspace, typed_id: str, tell: Tell) -> tuple[Holdings, Floats]:
    lookup = TrialLookup(WorkspaceState.read(workspace))
    trial = lookup.find(typed_id)
    return rerun(trial, _ran_on(lookup, trial, tell))


def _ran_on(lookup: TrialLookup, trial: Trial, tell: Tell) -> Sweep | PreparedThesis:
    if ran_on := lookup.ran_on(trial):
        where = lookup.state.workspace.config.surface_title(trial.surface, trial.candidate.symbols)
        tell(f"{trial.candidate.label} [{trial.id}] on {where}")
        return ran_on
    raise RefusedError(
        f"{trial.candidate.label} [{trial.id}] is superseded, and what it ran on has changed since. Its candidate id, "
        f"{trial.candidate.id}, means its current trial, if it has been run again."
    )


def _judged_returns(trial: Trial, ran_on: Sweep | PreparedThesis) -> Floats:
    if isinstance(ran_on, PreparedThesis):
        engine = EngineSettings(**trial.candidate.engine)
        return thesis_backtest(ran_on.found.thesis, ran_on.stakes, ran_on.surface, engine).returns
    if fault := ran_on.gates.faults.get(trial.id):
        raise RefusedError(f"{trial.candidate.label} [{trial.id}] has no backtest that can be trusted. {fault}")
    return ran_on.gates.trial_of(trial.candidate.id).returns
