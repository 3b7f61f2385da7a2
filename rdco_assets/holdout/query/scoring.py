"""Runs a submission on a block's bars, beside the candidates whose P&L was watched on them."""

from dataclasses import dataclass, replace

import numpy as np

from rdco_assets.core.errors import CannotRunError, StrategyError
from rdco_assets.core.events import FrozenCandidate
from rdco_assets.core.units import Dates
from rdco_assets.data.feed import Feed
from rdco_assets.data.surface import Surface
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets.holdout.ledger.anchor_records import without_hindsight
from rdco_assets.holdout.ledger.blocks import Block, Query
from rdco_assets.holdout.ledger.rows import QueryDebited
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.holdout.ledger.watches import Hedge, WatchStarted
from rdco_assets.holdout.query.deciding import decide_day_by_day
from rdco_assets.strategy.limits import Limits
from rdco_assets.strategy.plugin import Plugin, load
from rdco_assets.validation.measure.benchmarks import Track, within
from rdco_assets.validation.measure.thesis_backtest import thesis_backtest, thesis_benchmarks
from rdco_assets.validation.verdict.hedging import Watched
from rdco_assets.validation.verdict.rule import Scorecard, score_candidate, score_holdout


@dataclass(frozen=True, eq=False)
class Scorer:
    """`feed` runs through the block's end."""

    feed: Feed
    block: Block
    state: HoldoutState
    book: TrialBook
    limits: Limits

    def score(self, query: Query, plugin: Plugin, charge: QueryDebited) -> tuple[Scorecard, int]:
        """The scorecard, and the number of bars that it rests on."""
        submission = query.submission
        candidate, train, n = submission.candidate, submission.train, charge.cumulative_n
        surface = self._surface(submission)
        unseen = ~within(surface.scored_dates, charge.quarantined)
        bars = int(unseen.sum())
        watched = [self._watched(hedge, surface.scored_dates).where(unseen) for hedge in charge.hedges]
        if thesis := plugin.thesis:
            engine = EngineSettings(**candidate.engine)
            known = without_hindsight(self.state.records_of(thesis.name), submission.train_end, query.row)
            stakes = thesis.stakes(known, surface.tape.dates)
            track = Track.of(thesis_backtest(thesis, stakes, surface, engine)).where(unseen)
            benchmarks = thesis_benchmarks(thesis, stakes, surface, engine).where(unseen)
            return score_holdout(track, benchmarks, train, n, charge.settings, watched), bars
        try:
            weights = decide_day_by_day(plugin, candidate, surface)
        except CannotRunError:
            raise
        except StrategyError as error:
            return Scorecard(fault=str(error)), bars  # It could quote a price, so it is kept with the scores.
        return score_candidate(weights, candidate, surface, unseen, train, n, charge.settings, watched), bars

    def _surface(self, frozen: FrozenCandidate) -> Surface:
        surface = self.feed.query_surface(frozen).scored_from(self.block.start)
        return replace(surface, market=surface.market.with_features(frozen.features))

    def _watched(self, hedge: Hedge, dates: Dates) -> Watched:
        """Its backtest stands for the P&L that was seen, which is the same bets at another size."""
        started, seen = self.state.watches[hedge.watch_row].started, within(dates, [(hedge.first, hedge.last)])
        candidate = started.candidate
        if candidate.code_id not in self.book.strategies or not self._has_bars(started):
            return Watched(seen, None)
        surface = self._surface(started)
        if not np.isin(dates[seen], surface.scored_dates).all():
            return Watched(seen, None)
        engine = EngineSettings(**candidate.engine)
        try:
            plugin = load(self.book.strategies[candidate.code_id].source, self.limits)
            if thesis := plugin.thesis:
                known = without_hindsight(self.state.records_of(thesis.name), started.since, hedge.watch_row)
                stakes = thesis.stakes(known, surface.tape.dates)
                backtest = thesis_backtest(thesis, stakes, surface, engine)
            else:
                weights = decide_day_by_day(plugin, candidate, surface)
                backtest = simulate(surface.tape, weights, candidate.horizon, engine, surface.start)
        except CannotRunError:
            raise
        except StrategyError:
            return Watched(seen, None)
        returns = np.zeros(len(dates))
        returns[seen] = backtest.returns[np.isin(surface.scored_dates, dates[seen])]
        return Watched(seen, returns)

    def _has_bars(self, started: WatchStarted) -> bool:
        if started.universe:
            known = started.universe in self.feed.lists.memberships
            return known and bool(self.feed.roster(started.universe, started.quarantined).symbols)
        rows = [self.feed.bars.get(symbol) for symbol in started.members]
        return bool(rows) and all(own is not None and len(own) > 1 for own in rows)
