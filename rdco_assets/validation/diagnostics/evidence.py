"""What else is worth knowing about one trial. None of it is gated, and none of it adds to N."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.trial import Param
from rdco_assets.core.units import BARS_PER_YEAR, Dates, Floats
from rdco_assets.discovery.neighbourhood import is_neighbour
from rdco_assets.engine.simulate import BASIS_POINT
from rdco_assets.validation.gates.stress import sharpe_without
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.benchmarks import own_residuals
from rdco_assets.validation.measure.episodes import Episode
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.measure.periods import Period, periods, total_returns
from rdco_assets.validation.measure.walk_forward_steps import monthly_sums
from rdco_assets.validation.stats.sharpe import annual_sharpe

RESAMPLES = 1000
# The mean length of a resampled run: a month of bars, and a quarter of months.
BLOCK_BARS = 21
BLOCK_MONTHS = 3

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

    trial_id: str
    label: str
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
    return Evidence(
        trial_id=scored.trial.id,
        label=candidate.label,
        ir=found.ir,
        sharpe_interval=bootstrap_interval(scored.returns - benchmarks.factors.cash),
        ir_interval=bootstrap_interval(residuals),
        spa_p_value=superior_ability([gates.residuals(other).values for other in gates.varying], benchmarks.dates),
        cost_bps=cost_bps,
        break_even_bps=break_even_cost(residuals, found.turnover or 0.0, cost_bps),
        delayed_ir=delayed_ir,
        neighbours=sorted(neighbours, key=lambda cell: -np.inf if cell.ir is None else cell.ir, reverse=True),
        episodes=[_episode_line(gates, scored, episode) for episode in gates.episodes],
        periods=periods(scored.track, benchmarks, gates.replays.surface.cycle_starts),
    )


def bootstrap_interval(excess_returns: Floats) -> Range | None:
    """For the annual Sharpe ratio. It ignores how the trial was picked, so it is too kind to the best of many."""
    if annual_sharpe(excess_returns) is None:
        return None
    return percentile_interval(excess_returns, lambda sample: annual_sharpe(sample) or 0.0)


def percentile_interval(rows: Floats, statistic: Callable[[Floats], float]) -> Range:
    """Two-sided, at 95%, by the stationary bootstrap of Politis and Romano (1994). A row's columns stay together."""
    from arch.bootstrap import StationaryBootstrap  # Takes a second to import.

    samples = StationaryBootstrap(BLOCK_BARS, rows, seed=0).bootstrap(RESAMPLES)
    low, high = np.quantile([statistic(np.asarray(data[0])) for data, _ in samples], [0.025, 0.975])
    return float(low), float(high)


def superior_ability(residuals: Sequence[Floats], dates: Dates) -> float | None:
    """The p-value of "no trial has a positive mean residual return": Hansen's (2005) SPA test, on monthly sums.

    Unlike DSR it allows for how alike the trials are, but it counts only those that it is given.
    """
    from arch.bootstrap import SPA

    months = np.column_stack([monthly_sums(returns, dates) for returns in residuals])
    months = months[:, months.std(axis=0) > 0]
    if not months.size:
        return None
    # Each trial is scaled to unit variance, so that the most volatile ones do not decide the maximum.
    test = SPA(np.zeros(len(months)), -months / months.std(axis=0), block_size=BLOCK_MONTHS, reps=RESAMPLES, seed=0)
    test.compute()
    return float(test.pvalues["consistent"])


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
