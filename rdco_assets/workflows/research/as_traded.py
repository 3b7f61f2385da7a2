"""Gathers what a candidate's as-traded backtests need. They are shown before a query or a deploy, and fix the bands."""

import numpy as np

from rdco_assets.core.events import FrozenCandidate
from rdco_assets.core.trial import Candidate
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.sweep import backtest, candidate_weights
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.holdout.ledger.anchor_records import as_dated
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.monitor.train_record import TrainRecord
from rdco_assets.strategy.plugin import load
from rdco_assets.validation.measure.thesis_backtest import thesis_backtest
from rdco_assets.workflows.data.train import read_feed
from rdco_assets.workspace import Config, Workspace


def train_record(
    workspace: Workspace, holdout: HoldoutState, frozen: FrozenCandidate, source: str, equity: float | None = None
) -> TrainRecord | None:
    """For an account of `equity`, by default `trading.starting_cash`. None if TRAIN is too short for it."""
    config, end, universes = workspace.config, holdout.train_end, [frozen.universe] if frozen.universe else []
    feed = read_feed(workspace, holdout, end, frozen.members, universes) if end else None
    if not (feed and (surface := feed.frozen_surface(frozen, config.sweep.warmup_bars))):
        return None
    if not load(source, config.sweep).thesis:
        starts = {settings.members: settings.start for settings in config.surfaces.values()}
        surface = surface.starting(starts.get(frozen.candidate.symbols), config.sweep.warmup_bars)
    return record_on(config, holdout, surface, frozen.candidate, source, equity) if len(surface.scored_dates) else None


def record_on(
    config: Config,
    holdout: HoldoutState,
    surface: Surface,
    candidate: Candidate,
    source: str,
    equity: float | None = None,
) -> TrainRecord:
    """The same on a surface that is laid out already."""
    plugin, engine, confirmations = load(source, config.sweep), EngineSettings(**candidate.engine), None
    if thesis := plugin.thesis:
        known = as_dated(holdout.records_of(thesis.name).values())
        stakes = thesis.stakes(known, surface.tape.dates)
        weights = stakes[:, None] * np.array([thesis.mix[symbol] for symbol in surface.tape.symbols])
        confirmations = thesis.confirmations(known, surface.tape.dates)
        judged = thesis_backtest(thesis, stakes, surface, engine)
    else:
        weights = candidate_weights(plugin, candidate, surface)
        judged = backtest(candidate, weights, surface)
    sleeve, equity = plugin.metadata.sleeve, equity or config.trading.starting_cash
    return TrainRecord(
        surface,
        weights,
        candidate,
        sleeve,
        judged,
        config.sizing,
        config.engine,
        holdout.benchmark,
        equity,
        confirmations,
    )
