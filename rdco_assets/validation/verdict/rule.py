"""Bars 1 to 3, which decide PASS or FAIL on the holdout, and the interval that an answer also reveals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from rdco_assets.core.distributions import normal_cdf, normal_quantile
from rdco_assets.core.trial import Candidate
from rdco_assets.core.units import BARS_PER_YEAR, Floats, Mask
from rdco_assets.data.surface import Surface
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.stats.residuals import Betas, residual_returns
from rdco_assets.validation.stats.sharpe import (
    annual,
    annual_standard_error,
    deflated_sharpe,
    moments,
    probabilistic_sharpe,
)
from rdco_assets.validation.verdict.hedging import Watched, hedged
from rdco_assets.validation.verdict.pooling import POOLED_RARITY, TrainEvidence
from rdco_assets.validation.verdict.settings import VerdictSettings

CONFIDENCE = 0.95


@dataclass(frozen=True)
class TrainRecord:
    """What a candidate showed on TRAIN, frozen when it is submitted. `ir` and `luck_ir` (SR0) are annual.

    With `evidence`, Bars 1 and 3 pool TRAIN with the block. Without, they are on the block alone.
    """

    ir: float
    luck_ir: float
    bars: int
    betas: Betas
    relative_volatility: float
    evidence: Annotated[TrainEvidence | None, Field(exclude_if=lambda evidence: evidence is None)] = None


@dataclass(frozen=True)
class Scorecard:
    """A query's full result. It stays encrypted until its block joins TRAIN."""

    edge_holds: bool = False
    no_decay: bool = False
    beats_benchmarks: bool = False
    sharpe: float | None = None
    after_tax_sharpe: float | None = None
    ir: float | None = None
    psr: float | None = None
    dsr: float | None = None
    fault: str | None = None

    @property
    def passed(self) -> bool:
        return self.edge_holds and self.no_decay and self.beats_benchmarks


@dataclass(frozen=True)
class Interval:
    """A one-sided 95% interval for the annual IR. The open side is None."""

    low: float | None
    high: float | None

    def __str__(self) -> str:
        if self.low is not None:
            return f"IR >= {self.low:.2f}"
        return "no interval" if self.high is None else f"IR <= {self.high:.2f}"


def score_candidate(
    weights: Floats,
    candidate: Candidate,
    block: Surface,
    unseen: Mask,
    train: TrainRecord,
    n: int,
    settings: VerdictSettings,
    watched: Sequence[Watched] = (),
) -> Scorecard:
    """Score the `unseen` ones of a surface's scored bars, which are all that `watched` covers.

    It starts in cash.
    """
    engine = EngineSettings(**candidate.engine)
    backtest = simulate(block.tape, weights, candidate.horizon, engine, block.start)
    benchmarks = Benchmarks.of(block, engine)
    return score_holdout(Track.of(backtest).where(unseen), benchmarks.where(unseen), train, n, settings, watched)


def score_holdout(
    track: Track,
    benchmarks: Benchmarks,
    train: TrainRecord,
    n: int,
    settings: VerdictSettings,
    watched: Sequence[Watched] = (),
) -> Scorecard:
    """Test a candidate's net returns on a block against Bars 1 to 3, with its betas as they were on TRAIN."""
    returns, taxed = track.returns, benchmarks.after_tax_sharpe(track)
    beats = train.evidence.beats_benchmarks(track, benchmarks) if train.evidence else benchmarks.is_beaten_by(taxed)
    card = Scorecard(beats_benchmarks=beats, sharpe=benchmarks.sharpe(returns), after_tax_sharpe=taxed)
    residuals = residual_returns(returns, benchmarks.factors, train.betas)
    shape, volatility = moments(residuals), benchmarks.relative_volatility(residuals)
    unwatched = moments(hedged(residuals, benchmarks.factors, watched))
    if shape is None or unwatched is None or volatility is None:
        return replace(card, fault="Its residual returns never vary.")
    ir, psr = annual(shape.sharpe), probabilistic_sharpe(unwatched)
    steady = volatility <= settings.max_volatility_ratio * train.relative_volatility
    return replace(
        card,
        edge_holds=psr >= needed_psr(len(returns), settings, train.evidence),
        no_decay=steady and ir >= decay_floor(train, len(returns), settings),
        ir=ir,
        psr=psr,
        dsr=deflated_sharpe(shape, n, 1 / (shape.bars - 1)),
    )


def decay_floor(train: TrainRecord, bars: int, settings: VerdictSettings) -> float:
    """Bar 2: the TRAIN IR, less what selection added to it, less an allowance for the noise in both samples."""
    noise = math.sqrt(BARS_PER_YEAR / bars + BARS_PER_YEAR / train.bars)
    return train.ir - train.luck_ir - settings.decay_allowance * noise


def needed_psr(bars: int, settings: VerdictSettings, evidence: TrainEvidence | None) -> float:
    """Bar 1, on a block of this length. TRAIN's evidence can only raise it."""
    return max(settings.min_psr, normal_cdf(evidence.needed_z(bars)) if evidence else 0.0)


def edge_floor(bars: int, settings: VerdictSettings, evidence: TrainEvidence | None = None) -> float:
    """About the annual IR that Bar 1 needs on a block of this length. With no `evidence`, the least that it can."""
    needed_z = max(normal_quantile(settings.min_psr), evidence.needed_z(bars) if evidence else 0.0)
    return needed_z * annual_standard_error(bars)


def interval(edge_holds: bool, bars: int, settings: VerdictSettings, evidence: TrainEvidence | None = None) -> Interval:
    """Of the block it tells Bar 1's outcome and nothing else, since an interval around the score could be ranked."""
    floor, margin = edge_floor(bars, settings, evidence), normal_quantile(CONFIDENCE) * annual_standard_error(bars)
    return Interval(floor - margin, None) if edge_holds else Interval(None, floor + margin)


def pooled_rule_text(settings: VerdictSettings) -> str:
    """The joint rule in words, as the ledger registers it."""
    return (
        f"{block_rule_text(settings)} For a survivor of the joint gates, with z and c1 frozen at its submission: Bar 1 "
        "also needs a t statistic of (c2 * sqrt(T + L) - z * sqrt(T)) / sqrt(L), where "
        f"Phi(-c2) = Phi(-c1) / {POOLED_RARITY}; SR0 is (c1 - 0.8416) * sqrt(252 / (T_eff - 1)); and on a date block, "
        "Bar 3 is over TRAIN and the block together."
    )


def block_rule_text(settings: VerdictSettings) -> str:
    """The independent rule in words, as the ledger registers it."""
    return (
        f"Bar 1: PSR of residual returns >= {settings.min_psr:g}, with betas frozen from TRAIN "
        "and watched P&L hedged out. "
        f"Bar 2: IR >= TRAIN IR - SR0 - {settings.decay_allowance:g} * sqrt(252/L + 252/T), and relative volatility "
        f"at most {settings.max_volatility_ratio:g} times its TRAIN value. "
        "Bar 3: Sharpe after costs and tax above buy-and-hold of both the surface and the index. "
        "A thesis is regressed on the index alone, and may tie its own buy-and-hold. "
        "On a symbol block, betas are fitted there; Bar 1 must also hold with the candidate's return on its training "
        "symbols, and its timing of the index, hedged out; and Bar 2 is scaled for a block with fewer symbols."
    )
