"""A candidate's TRAIN backtest as it would be traded. It is shown before a query or a deploy, and fixes the bands."""

from collections.abc import Collection
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.trial import Candidate
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.sweep import candidate_weights
from rdco_assets.execution.as_traded import backtest_as_traded
from rdco_assets.holdout.feeds.train import train_feed
from rdco_assets.holdout.ledger.anchor_records import as_dated
from rdco_assets.holdout.ledger.rows import Submitted
from rdco_assets.monitor.traded_record import TradedRecord
from rdco_assets.sizing.book import BookSleeve
from rdco_assets.strategy.loader import load
from rdco_assets.strategy.thesis import Thesis
from rdco_assets.validation.measure.benchmarks import index_returns
from rdco_assets.validation.stats.residuals import Factors
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading.live import frozen_surface
from rdco_assets.workspace import Workspace


class Frozen(Protocol):
    """A submission or an grant."""

    @property
    def candidate(self) -> Candidate: ...
    @property
    def members(self) -> Collection[str]: ...
    @property
    def universe(self) -> str | None: ...
    @property
    def quarantined(self) -> Collection[str]: ...


def submission_as_traded(workspace: Workspace, submission: Submitted) -> TradedRecord | None:
    state = WorkspaceState.of(workspace)
    return traded_record(state, submission, state.book.strategies[submission.candidate.code_id].source)


def traded_record(state: WorkspaceState, frozen: Frozen, source: str) -> TradedRecord | None:
    """None if TRAIN is too short for it."""
    workspace, train_end = state.workspace, state.holdout.train_end
    if train_end is None:
        return None
    config, universes = workspace.config, [frozen.universe] if frozen.universe else []
    feed = train_feed(
        workspace.stores, state.holdout, train_end, frozen.members, config.data.cash_rate_percent, universes
    )
    surface = frozen_surface(feed, frozen.members, frozen.universe, frozen.quarantined, config.sweep.warmup_bars)
    return traded_record_on(state, surface, frozen.candidate, source) if surface and len(surface.scored_dates) else None


def traded_record_on(state: WorkspaceState, surface: Surface, candidate: Candidate, source: str) -> TradedRecord:
    config, plugin = state.workspace.config, load(source)
    sleeve, confirmations = plugin.strategy.metadata.sleeve, None
    if plugin.strategy.is_thesis():
        thesis = Thesis.of(plugin.strategy)
        known = as_dated(state.holdout.records_of(thesis.name).values())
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
        benchmark=state.benchmark,
        cash=config.trading.starting_cash,
        confirmations=confirmations,
    )
    return TradedRecord(traded, factors_on(surface, sleeve, np.arange(surface.start, len(surface.tape.dates))))


def factors_on(surface: Surface, sleeve: BookSleeve, bars: NDArray[np.intp]) -> Factors:
    """A thesis is measured against the index alone, as in its query."""
    index = index_returns(surface)
    own = index if sleeve == "conviction-core" else surface.equal_weight_returns()
    return Factors(surface.tape.cash_rate[bars], index[bars], own[bars])
