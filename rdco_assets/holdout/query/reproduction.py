"""Before a query is charged: does the candidate, run as the query will run it, still give its result on TRAIN?"""

from dataclasses import replace
from datetime import date

import numpy as np

from rdco_assets.core.errors import LookaheadError, StrategyError
from rdco_assets.core.trial import Candidate
from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.data.feed import Feed
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.sweep import backtest
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.holdout.feeds.train import train_feed
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.ledger.rows import Submitted
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.holdout.query.deciding import decide_day_by_day, decision_bars
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.strategy.limits import Limits
from rdco_assets.strategy.plugin import Plugin, load
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.stats.residuals import residual_returns
from rdco_assets.validation.verdict.blacklist import Residuals

# It decides day by day through TRAIN's last year, but on no more days than this.
MOST_DAYS = 63
TOLERANCE = 1e-8
_CHANGED = (
    "A library that it uses may have changed since the sweep. Put the old version back; or to judge it anew, raise "
    "its `metadata.version` and `rdco run`."
)


def replayed_returns(plugin: Plugin, candidate: Candidate, surface: Surface) -> Floats:
    """Its returns from a new worker, which has today's libraries. Raises if it needs to be given later rows."""
    bars = [bar for bar in decision_bars(candidate, surface) if bar >= len(surface.tape.dates) - 1 - BARS_PER_YEAR]
    whole = plugin.weights_afresh(candidate.params, surface.market, surface.start - 1)
    one_by_one = decide_day_by_day(plugin, candidate, surface, len(bars := bars[-MOST_DAYS:]))
    if differing := [bar for bar in bars if not np.allclose(one_by_one[bar], whole[bar], rtol=0, atol=TOLERANCE)]:
        raise LookaheadError(
            f"{candidate.label} looks ahead: given one day after another, as on the holdout, its weights on "
            f"{surface.tape.dates[differing[0]]} are not those of its backtest. Look for a negative shift, a "
            "whole-sample statistic, or state that it keeps between calls."
        )
    return backtest(candidate, whole, surface).returns


def require_same(returns: Floats, stored: Floats, surface: Surface) -> None:
    if (differs := np.abs(returns - stored) > TOLERANCE).any():
        first = surface.scored_dates[differs.argmax()]
        raise StrategyError(f"Its stored TRAIN returns are not reproduced, from {first} on. {_CHANGED}")


def require_reproduced(
    stores: Stores, state: HoldoutState, book: TrialBook, submission: Submitted, plugin: Plugin, kept: Residuals | None
) -> None:
    """For a submission that may have waited for years. `kept` are the residual returns that it was submitted with.

    If TRAIN's bars have been revised since, or others count as tradable, it must be as like itself as a clone would be.
    """
    candidate, (_, home) = submission.candidate, home_surface(stores, state, submission)
    home = replace(home, market=home.market.with_features(submission.features))
    returns = replayed_returns(plugin, candidate, home)
    if kept is None:
        return
    factors = Benchmarks.of(home, EngineSettings(**candidate.engine)).factors
    now = Residuals(home.scored_dates, residual_returns(returns, factors, submission.train.betas))
    trial = book.trials.get(submission.trial_id)
    same_bars = trial and trial.data_version == home.data_version(plugin.features)
    if same_bars and submission.screening == home.screening:
        require_same(now.values, kept.values, home)
    elif (correlation := now.correlation(kept) or 0.0) < state.policy.gates.clone_correlation:
        if same_bars:
            raise StrategyError(
                "Its stored TRAIN returns rest on fills at halts or bad prints. `rdco run` computes them again, at no "
                "cost in trials. If it still survives, submit it again."
            )
        raise StrategyError(
            f"Its stored TRAIN returns are not reproduced: today's correlate {correlation:.2f} with them. If its bars "
            f"were replaced, `rdco run` judges it anew. {_CHANGED}"
        )


def unrunnable_watch(
    stores: Stores, state: HoldoutState, submission: Submitted, book: TrialBook, block: Block, limits: Limits
) -> str | None:
    """Which watched candidate no longer runs on TRAIN. The query runs them too, and without one is harder to pass."""
    end, rate = submission.train_end, submission.cash_rate_percent
    for other in (other for other in state.watched_in(block) if other.candidate.code_id in book.strategies):
        feed = train_feed(stores, state, end, other.members, rate, [other.universe] if other.universe else [])
        try:
            plugin = load(book.strategies[other.candidate.code_id].source, limits)
            if not plugin.thesis and (home := feed.frozen_surface(other, 1)):
                market = home.market.with_features(other.features)
                plugin.weights_afresh(other.candidate.params, market, len(market.dates) - 1)
        except StrategyError as error:
            return f"It is scored beside {other.candidate.label}, whose P&L was watched, and which cannot run. {error}"
    return None


def home_surface(
    stores: Stores, state: HoldoutState, submission: Submitted, end: date = date.min
) -> tuple[Feed, Surface]:
    """TRAIN as it was, or through a later `end`, and the candidate's own surface, scored from where its trial was."""
    universes, end = [submission.universe] if submission.universe else [], max(submission.train_end, end)
    feed = train_feed(stores, state, end, submission.members, submission.cash_rate_percent, universes)
    home = feed.query_surface(submission)
    trained = int((home.tape.dates <= np.datetime64(submission.train_end)).sum())
    return feed, replace(home, start=max(1, trained - submission.train.bars))
