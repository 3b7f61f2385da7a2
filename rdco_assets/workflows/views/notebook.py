"""Serves `api.py` with TRAIN, the backtests of trials that are already counted, and results as tables."""

from dataclasses import asdict
from datetime import date, datetime
from typing import TYPE_CHECKING, get_type_hints

import polars as pl

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.market import Market
from rdco_assets.core.tape import Tape
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.sweep import candidate_weights
from rdco_assets.engine.portfolio import as_portfolio
from rdco_assets.storage.tables import GATE_FINDINGS, GATE_RESULTS
from rdco_assets.strategy.plugin import load
from rdco_assets.validation.gates.stages import SUPERSEDED, THESIS_SURFACE
from rdco_assets.workflows.data.train import Train, load_train
from rdco_assets.workflows.research import planning
from rdco_assets.workflows.research.judging import SweptTrials
from rdco_assets.workflows.research.names import find_trials
from rdco_assets.workflows.state import AsOf, WorkspaceState, locked_state
from rdco_assets.workflows.views.explain import explain
from rdco_assets.workspace import Workspace

if TYPE_CHECKING:
    from vectorbt import Portfolio


def train_market(workspace: Workspace, surface: str | None, end: date | str | None) -> Market:
    with locked_state(workspace) as state:
        train = load_train(state)
        market = _named_surface(workspace, train, surface).market.until(end or train.feed.end)
        state.serve(train.feed)
        return market


def train_tape(workspace: Workspace, surface: str | None) -> Tape:
    with locked_state(workspace) as state:
        train = load_train(state)
        tape = _named_surface(workspace, train, surface).tape
        state.serve(train.feed)
        return tape


def _named_surface(workspace: Workspace, train: Train, surface: str | None) -> Surface:
    if (name := workspace.config.surface_name(surface)) in train.refused:
        raise RefusedError(f"The surface {name!r} is not served. {train.refused[name]}")
    return train.surfaces[name]


def trial_portfolio(workspace: Workspace, typed_id: str) -> "Portfolio":
    state = WorkspaceState.read(workspace)
    trial = find_trials(state, typed_id)[0]
    if trial.surface == THESIS_SURFACE:
        raise RefusedError(f"{trial.candidate.strategy} is a thesis. `rdco thesis validate` shows its cycles.")
    candidate, swept = trial.candidate, SweptTrials.of(state)
    if (name := swept.surface_of(candidate.id)) is None:
        again = f"ensemble {candidate.id}" if candidate.constituents else "run"
        raise RefusedError(f"{candidate.label} has no trial on today's TRAIN and settings. Run `rdco {again}`.")
    surface = swept.train.surfaces[name]
    weights = candidate_weights(load(state.book.strategy_of(trial).source, workspace.config.sweep), candidate, surface)
    return as_portfolio(surface.tape, weights, candidate.horizon, workspace.config.engine, surface.start)


def cost_table(plan: planning.Plan) -> pl.DataFrame:
    return pl.DataFrame([asdict(cost) for cost in plan.costs], get_type_hints(planning.Cost))


def current_results(workspace: Workspace) -> pl.DataFrame:
    with workspace.warehouse.read() as tables:
        return tables.frame(f"FROM {GATE_RESULTS} WHERE stage IS DISTINCT FROM ? ORDER BY rowid", SUPERSEDED)


def findings_table(workspace: Workspace, typed_id: str) -> tuple[pl.DataFrame, str | None]:
    """Also returns the warning, if the result is implausible."""
    explanation = explain(workspace, typed_id)
    if explanation.gate_report is None:
        raise RefusedError(f"{explanation.result.label} is superseded. {explanation.result.reason}")
    return GATE_FINDINGS.frame(explanation.gate_report.findings), explanation.implausible


def steps_table(workspace: Workspace, typed_id: str, *, however_slow: bool) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Also returns the notes on them."""
    explanation = explain(workspace, typed_id, with_steps=True, however_slow=however_slow)
    if (steps := explanation.steps) is None:
        raise RefusedError(f"{explanation.result.label} has no current backtest. {explanation.result.reason}")
    rows = [{"step": step.value, **asdict(figures)} for step, figures in steps.figures.items()]
    return pl.DataFrame(rows, schema_overrides={"sharpe": pl.Float64}), steps.notes


def as_of_date(given: date | str | None) -> AsOf:
    if given is None or isinstance(given, date):
        return given.date() if isinstance(given, datetime) else given
    try:
        return "latest" if given == "latest" else date.fromisoformat(given)
    except ValueError:
        raise RefusedError(f"as_of is {given!r}. Give a date such as 2020-01-31, or `latest`.") from None
