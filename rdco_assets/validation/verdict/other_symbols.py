"""Runs a candidate on a symbol block's symbols over TRAIN's dates, and tests it against Bars 1 to 3."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial

import numpy as np
import pandas as pd

from rdco_assets.core.errors import CannotRunError, StrategyError
from rdco_assets.core.market import Market
from rdco_assets.core.trial import Candidate
from rdco_assets.core.units import Floats
from rdco_assets.data.feed import Feed
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.sweep import backtest, candidate_weights
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets.strategy.plugin import Plugin
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track, within
from rdco_assets.validation.stats.residuals import fit_betas, residual_returns
from rdco_assets.validation.stats.sharpe import moments, probabilistic_sharpe
from rdco_assets.validation.verdict.blacklist import Residuals
from rdco_assets.validation.verdict.rule import Scorecard, TrainRecord, needed_psr, score_holdout
from rdco_assets.validation.verdict.settings import VerdictSettings

# A hedge that the others explain but for this share of its size adds only rounding.
COLLINEAR = 1e-6


@dataclass(frozen=True, eq=False)
class Transfer:
    """A candidate, the surface that it was found on (`home`), and other symbols of `feed`, scored from `start` on."""

    plugin: Plugin
    candidate: Candidate
    home: Surface
    feed: Feed
    symbols: Sequence[str]
    start: date

    @cached_property
    def away(self) -> Surface:
        return self._surface(self.symbols)

    def weights(self, decide: Callable[[Surface], Floats] | None = None) -> Floats:
        """A candidate for one symbol decides on each symbol alone, with an equal share of the account for each.

        Any other gets the symbols as one list. Without `decide`, the rule is given each surface whole, as on TRAIN.
        """
        decide = decide or partial(candidate_weights, self.plugin, self.candidate)
        if len(self.home.tape.symbols) > 1:
            return decide(self.away)
        members = self.away.market.inputs.members
        weights = np.zeros(members.shape)
        for column, symbol in enumerate(self.away.tape.symbols):
            alone = decide(self._surface([symbol]))
            weights[-len(alone) :, column] = alone[:, 0]
        shares: Floats = weights / np.maximum(members.sum(axis=1, keepdims=True), 1)
        return shares

    def run(self, weights: Floats) -> "TransferResult":
        away, horizon, engine = self.away, self.candidate.horizon, EngineSettings(**self.candidate.engine)
        benchmarks = Benchmarks.of(away, engine)
        at_home = residuals_on(self.plugin, self.candidate, self.home)
        own = pd.Series(at_home.values, at_home.dates).reindex(away.scored_dates, fill_value=0.0)
        frictionless = engine.model_copy(update={"cost_bps": 0.0, "band": 0.0})
        timed = simulate(away.index_tape, weights.sum(axis=1, keepdims=True), horizon, frictionless, away.start)
        return TransferResult(
            Track.of(simulate(away.tape, weights, horizon, engine, away.start)),
            benchmarks,
            (np.asarray(own, dtype=np.float64), timed.returns - benchmarks.factors.cash),
            min(1.0, _members(away) / _members(self.home)),
        )

    def _surface(self, symbols: Sequence[str]) -> Surface:
        return self.feed.surface(symbols, warmup=1).scored_from(self.start)


@dataclass(frozen=True, eq=False)
class TransferResult:
    """What a candidate did on the other symbols.

    `known` are returns over cash that research could already see on those dates: the candidate's residuals at home, and
    its exposure applied to the index. `breadth` is the number of symbols as a share of that at home, at most 1.
    """

    track: Track
    benchmarks: Benchmarks
    known: Sequence[Floats]
    breadth: float

    def without(self, spans: Sequence[tuple[date, date]]) -> "TransferResult":
        kept = ~within(self.benchmarks.dates, spans)
        known = [returns[kept] for returns in self.known]
        return TransferResult(self.track.where(kept), self.benchmarks.where(kept), known, self.breadth)

    def score(self, train: TrainRecord, n: int, settings: VerdictSettings, effective_bars: int) -> Scorecard:
        """Bar 1 must hold both with the known returns hedged out and without, so that a hedge never helps.

        Betas are fitted here, since those from TRAIN are to other symbols. Bar 1 weighs the block by its
        `effective_bars`. Bar 3 is on the block alone, whose dates are TRAIN's own, and as many.
        """
        betas = fit_betas(self.track.returns, self.benchmarks.factors)
        expected = replace(narrowed(train, self.breadth), betas=betas, evidence=None)
        card = score_holdout(self.track, self.benchmarks, expected, n, settings)
        if card.psr is None:
            return card
        if (shape := moments(self._news())) is None:
            return replace(card, edge_holds=False, fault="TRAIN explains all of its returns.")
        psr = min(card.psr, probabilistic_sharpe(shape))
        return replace(card, psr=psr, edge_holds=psr >= needed_psr(effective_bars, settings, train.evidence))

    def _news(self) -> Floats:
        """Returns over cash, less their regression on the factors and the known returns. The intercept stays in.

        The known returns of the days before and after count too, as in Dimson (1979), since a symbol that trades thinly
        or closes at another hour shows the same news a day apart.
        """
        factors = self.benchmarks.factors
        excess = self.track.returns - factors.cash
        known = (np.roll(returns, days) for returns in self.known for days in (-1, 0, 1))
        hedges = np.column_stack([factors.index - factors.cash, factors.surface - factors.cash, *known])
        news: Floats = excess - hedges @ np.linalg.lstsq(hedges - hedges.mean(axis=0), excess, rcond=COLLINEAR)[0]
        return news


def residuals_on(plugin: Plugin, candidate: Candidate, surface: Surface) -> Residuals:
    """With betas fitted over the surface's scored bars, as the gates had them."""
    returns = backtest(candidate, candidate_weights(plugin, candidate, surface), surface).returns
    factors = Benchmarks.of(surface, EngineSettings(**candidate.engine)).factors
    return Residuals(surface.scored_dates, residual_returns(returns, factors, fit_betas(returns, factors)))


def narrowed(train: TrainRecord, breadth: float) -> TrainRecord:
    """What TRAIN predicts for a share of its symbols, at worst: the same gain, with 1 / sqrt(share) of the noise."""
    root = math.sqrt(breadth)
    volatility = train.relative_volatility / root
    return replace(train, ir=train.ir * root, luck_ir=train.luck_ir * root, relative_volatility=volatility)


def reads_names(plugin: Plugin, candidate: Candidate, home: Surface) -> bool:
    """Whether its weights change, or it raises, when its symbols are given other names in the same order."""
    market = home.market
    names = pd.Index([f"OTHER{column:05}" for column in range(len(market.symbols))], name=market.symbols.name)
    weights = candidate_weights(plugin, candidate, home)
    try:
        renamed = candidate_weights(plugin, candidate, replace(home, market=Market(market.dates, names, market.inputs)))
    except CannotRunError:
        raise
    except StrategyError:
        return True
    return not np.allclose(weights, renamed)


def _members(surface: Surface) -> float:
    """The mean number of members, over the scored dates that have any."""
    counts = surface.market.inputs.members[surface.start :].sum(axis=1)
    return max(1.0, float(counts.sum()) / max(1, int(np.count_nonzero(counts))))
