"""A candidate's TRAIN backtest as it would be traded. It is shown before a query or a deploy, and fixes the bands."""

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.events import FrozenCandidate
from rdco_assets.core.trial import Candidate
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.sweep import candidate_weights
from rdco_assets.execution.as_traded import backtest_as_traded
from rdco_assets.holdout.ledger.anchor_records import as_dated
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.monitor.traded_record import TradedRecord
from rdco_assets.sizing.book import BookSleeve
from rdco_assets.strategy.loader import load
from rdco_assets.strategy.thesis import Thesis
from rdco_assets.validation.measure.benchmarks import index_returns
from rdco_assets.validation.stats.residuals import Factors
from rdco_assets.workflows.data.train import read_feed
from rdco_assets.workspace import Config, Workspace


def traded_record(
    workspace: Workspace, holdout: HoldoutState, frozen: FrozenCandidate, source: str
) -> TradedRecord | None:
    """None if TRAIN is too short for it."""
    config, end, universes = workspace.config, holdout.train_end, [frozen.universe] if frozen.universe else []
    feed = read_feed(workspace, holdout, end, frozen.members, universes) if end else None
    if not (feed and (surface := feed.frozen_surface(frozen, config.sweep.warmup_bars))):
        return None
    if not load(source).strategy.is_thesis():
        starts = {settings.members: settings.start for settings in config.surfaces.values()}
        surface = surface.starting(starts.get(frozen.candidate.symbols), config.sweep.warmup_bars)
    return traded_record_on(config, holdout, surface, frozen.candidate, source) if len(surface.scored_dates) else None


def traded_record_on(
    config: Config, holdout: HoldoutState, surface: Surface, candidate: Candidate, source: str
) -> TradedRecord:
    plugin = load(source)
    sleeve, confirmations = plugin.strategy.metadata.sleeve, None
    if plugin.strategy.is_thesis():
        thesis = Thesis.of(plugin.strategy)
        known = as_dated(holdout.records_of(thesis.name).values())
        stakes = thesis.stakes(known, surface.tape.dates)
        weights = stakes[:, None] * np.array([thesis.mix[symbol] for symbol in surface.tape.symbols])
        confirmations = thesis.confirmations(known, surface.tape.dates)
    else:
        weights = candidate_weights(plugin, candidate, surface)
    traded = backtest_as_traded(
        surface,
        weights,
        candidate.horizon,
        sleeve,
        config.sizing,
        config.engine,
        benchmark=holdout.benchmark,
        cash=config.trading.starting_cash,
        confirmations=confirmations,
    )
    return TradedRecord(traded, factors_on(surface, sleeve, np.arange(surface.start, len(surface.tape.dates))))


def factors_on(surface: Surface, sleeve: BookSleeve, bars: NDArray[np.intp]) -> Factors:
    """A thesis is measured against the index alone, as in its query."""
    index = index_returns(surface)
    own = index if sleeve == "conviction-core" else surface.equal_weight_returns()
    return Factors(surface.tape.cash_rate[bars], index[bars], own[bars])
