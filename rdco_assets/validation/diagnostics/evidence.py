"""What else is worth knowing about one trial. None of it is gated, and none of it adds to N."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.trial import Param
from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.discovery.neighbourhood import is_neighbour
from rdco_assets.engine.simulate import BASIS_POINT
from rdco_assets.validation.gates.stress import sharpe_without
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.benchmarks import own_residuals
from rdco_assets.validation.measure.episodes import Episode
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.measure.periods import Period, periods, total_returns
from rdco_assets.validation.stats.bootstrap import resampled_sharpes
from rdco_assets.validation.stats.sharpe import annual_sharpe

# The mean length of a resampled run.
BLOCK_BARS = 21

Range = tuple[float, float]


@dataclass(frozen=True)
class EpisodeLine:
    """Total returns during a stress episode, and after-tax Sharpe ratios without it. `fills` are the trial's."""

    start: date
    end: date
    strategy_return: float
    surface_return: float
    index_return: float
    sharpe_without: float | None
    best_hold_without: float | None
    still_beats: bool
    fills: int


@dataclass(frozen=True)
class Neighbour:
    trial_id: str
    label: str
    ir: float | None


@dataclass(frozen=True)
class Evidence:
    """The intervals are two-sided, at 95%. `break_even_bps` is the cost a side at which the IR would be zero."""

    ir: float | None
    sharpe_interval: Range | None
    ir_interval: Range | None
    spa_p_value: float | None
    cost_bps: float
    break_even_bps: float | None
    delayed_ir: float | None
    neighbours: list[Neighbour]
    episodes: list[EpisodeLine]
    periods: list[Period]


def gather_evidence(gates: SurfaceGates, scored: ScoredTrial, grid: Mapping[str, Sequence[Param]]) -> Evidence:
    """For one of the gates's varying trials."""
    benchmarks, found, candidate = gates.benchmarks, scored.measurement, scored.candidate
    residuals, cost_bps = gates.residuals(scored).values, gates.replays.engine.cost_bps
    try:
        delayed_ir = annual_sharpe(own_residuals(gates.replays.delayed(scored.trial).returns, benchmarks))
    except StrategyError:
        delayed_ir = None
    neighbours = [
        Neighbour(other.trial.id, other.candidate.label, other.measurement.ir)
        for other in gates.scored_trials
        if other is not scored
        and other.candidate.code_id == candidate.code_id
        and is_neighbour(other.candidate, candidate, grid)
    ]
    sharpe_interval, ir_interval = bootstrap_intervals(scored.returns - benchmarks.factors.cash, residuals)
    return Evidence(
        ir=found.ir,
        sharpe_interval=sharpe_interval,
        ir_interval=ir_interval,
        spa_p_value=gates.months.spa_p_value,
        cost_bps=cost_bps,
        break_even_bps=break_even_cost(residuals, found.turnover or 0.0, cost_bps),
        delayed_ir=delayed_ir,
        neighbours=sorted(neighbours, key=lambda cell: -np.inf if cell.ir is None else cell.ir, reverse=True),
        episodes=[_episode_line(gates, scored, episode) for episode in gates.episodes],
        periods=periods(scored.track, benchmarks, gates.replays.surface.cycle_starts),
    )


def bootstrap_intervals(*excess_returns: Floats) -> list[Range | None]:
    """For each annual Sharpe ratio. They ignore how the trial was picked, so they are too kind to the best of many."""
    sharpes = resampled_sharpes(np.column_stack(excess_returns), BLOCK_BARS).T
    return [
        None if annual_sharpe(returns) is None else percentile_interval(resampled)
        for returns, resampled in zip(excess_returns, sharpes, strict=True)
    ]


def percentile_interval(resampled: Floats) -> Range:
    """Two-sided, at 95%."""
    low, high = np.quantile(resampled, [0.025, 0.975])
    return float(low), float(high)


def break_even_cost(residuals: Floats, turnover: float, cost_bps: float) -> float | None:
    """In basis points a side. Each one takes `turnover` basis points from the yearly return."""
    return cost_bps + float(residuals.mean()) * BARS_PER_YEAR / turnover / BASIS_POINT if turnover > 0 else None


def _episode_line(gates: SurfaceGates, scored: ScoredTrial, episode: Episode) -> EpisodeLine:
    benchmarks = gates.benchmarks
    strategy, surface, index = total_returns(scored.track, benchmarks, ~episode.others)
    sharpe = sharpe_without(scored, episode, gates.replays)
    return EpisodeLine(
        start=benchmarks.dates[episode.first].item(),
        end=benchmarks.dates[episode.end - 1].item(),
        strategy_return=strategy,
        surface_return=surface,
        index_return=index,
        sharpe_without=sharpe,
        best_hold_without=max((hold for hold in episode.rest.hold_sharpes if hold is not None), default=None),
        still_beats=episode.rest.is_beaten_by(sharpe),
        fills=scored.measurement.fills,
    )
