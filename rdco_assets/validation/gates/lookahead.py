"""Sweeps a strategy's trials under the lookahead check, and measures each."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

import numpy as np

from rdco_assets.core.errors import CannotRunError, LookaheadError, StrategyError
from rdco_assets.core.trial import Params, Trial
from rdco_assets.core.units import Floats
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.spread import Spread, here
from rdco_assets.discovery.sweep import backtest, candidate_weights, engine_threads, is_wide, on_threads
from rdco_assets.strategy.lookahead import ALL, DATES_OF_EACH_KIND, Share, sample_cells
from rdco_assets.strategy.plugin import Plugin
from rdco_assets.validation.gates.dsr import LOWEST_CRITICAL_Z, deflated
from rdco_assets.validation.gates.dsr_thresholds import LOWEST_DSR_THRESHOLD
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import Measurement, Status, measure
from rdco_assets.validation.stats.sharpe import sharpe_statistic

# All that a process needs of TRAIN.
TrainInputs = tuple[Surface, Benchmarks]


@dataclass(frozen=True, eq=False)
class Swept:
    """A trial's measurement, and its daily net returns, which are empty if it did not run."""

    measurement: Measurement
    returns: Floats = field(default_factory=lambda: np.empty(0))


def screen(
    plugin: Plugin,
    trials: Sequence[Trial],
    surface: Surface,
    benchmarks: Benchmarks,
    n: int,
    spread: Spread = here,
    on_check: Callable[[int, int], None] = lambda checked, sampled: None,
    faults: Iterator[StrategyError | None] | None = None,
) -> Generator[Swept, None, None]:
    """Yield each trial's result as it is computed. `n` is the ledger's N, and `on_check` is told of progress.

    A sample of cells is checked for lookahead first, and a leak culls all the trials. A sample can miss the one cell
    that leaks, which is the very cell that would win, so every cell that could ever pass Gate 1 is checked too.
    `faults` are those of `check_sample`, if that is already under way.
    """
    cells, cleared, inputs = _by_cell(trials), [], (surface, benchmarks)
    sample = sample_of(trials)
    for number, error in enumerate(
        faults or spread(partial(_check_cells, plugin), inputs, _shared_out(sample, surface))
    ):
        if isinstance(error, LookaheadError):
            yield from culled(trials, error)
            return
        if error is None:  # A cell that raises fails alone, when its turn comes.
            cleared += [sample[number]] if _turns(sample, surface) == 1 else []
        elif plugin.limits.would_repeat(str(error)):  # Its turn would only cost the same wait again.
            [stopped] = [horizons for horizons in cells if horizons[0].candidate.params == sample[number]]
            cells.remove(stopped)
            yield from culled(stopped, error)
        on_check(number + 1, len(sample))
    yield from spread(partial(_screen_cells, plugin, cleared, n), inputs, cells)


def sweep_unchecked(plugin: Plugin, trials: Sequence[Trial], surface: Surface, benchmarks: Benchmarks) -> list[Swept]:
    """The sweep alone, for calibration, which checks a strategy once and then runs it on many worlds."""
    return [swept for results in _sweep_cells(plugin, _by_cell(trials), (surface, benchmarks)) for swept in results]


def culled(trials: Sequence[Trial], error: StrategyError) -> list[Swept]:
    """The results of trials whose strategy failed. They still count in N."""
    status: Status = "lookahead" if isinstance(error, LookaheadError) else "crashed"
    retry = isinstance(error, CannotRunError)
    return [Swept(Measurement(trial.id, status, str(error), retry)) for trial in trials]


def _by_cell(trials: Sequence[Trial]) -> list[list[Trial]]:
    return [list(horizons) for _, horizons in groupby(trials, key=lambda trial: trial.candidate.params)]


def sample_of(trials: Sequence[Trial]) -> list[Params]:
    return sample_cells([horizons[0].candidate.params for horizons in _by_cell(trials)])


def check_sample(plugin: Plugin, sample: Sequence[Params], surface: Surface) -> Iterator[StrategyError | None]:
    """Each cell's fault, up to the first leak."""
    for params, share in _shared_out(sample, surface):
        yield (error := _check(plugin, params, surface, share))
        if isinstance(error, LookaheadError):
            return


def _shared_out(sample: Sequence[Params], surface: Surface) -> list[tuple[Params, Share]]:
    return [(params, Share(turn, _turns(sample, surface))) for turn, params in enumerate(sample)]


def _turns(sample: Sequence[Params], surface: Surface) -> int:
    """How many cells share the dates. If they do, none has had the full check."""
    return len(sample) if is_wide(surface) else 1


def _check_cells(
    plugin: Plugin, inputs: TrainInputs, checks: Sequence[tuple[Params, Share]]
) -> Iterator[StrategyError | None]:
    return (_check(plugin, params, inputs[0], share) for params, share in checks)


def _check(plugin: Plugin, params: Params, surface: Surface, share: Share = ALL) -> StrategyError | None:
    try:
        plugin.check_lookahead(params, surface.market, surface.start - 1, DATES_OF_EACH_KIND, share)
    except StrategyError as error:
        return error
    return None


def _screen_cells(
    plugin: Plugin, cleared: Sequence[Params], n: int, inputs: TrainInputs, cells: Sequence[Sequence[Trial]]
) -> Iterator[Swept]:
    for horizons, results in zip(cells, _sweep_cells(plugin, cells, inputs), strict=True):
        params = horizons[0].candidate.params
        unchecked = params not in cleared and any(_could_pass(swept.measurement, n) for swept in results)
        error = _check(plugin, params, inputs[0]) if unchecked else None
        yield from culled(horizons, error) if error else results


def _could_pass(measurement: Measurement, n: int) -> bool:
    """Whether Gate 1 could let it through under either rule, however the policy is amended."""
    shape, dsr = measurement.moments, deflated(measurement, n) or 0.0
    return shape is not None and (sharpe_statistic(shape) >= LOWEST_CRITICAL_Z or dsr >= LOWEST_DSR_THRESHOLD)


def _sweep_cells(plugin: Plugin, cells: Sequence[Sequence[Trial]], inputs: TrainInputs) -> Iterator[list[Swept]]:
    """Other threads backtest and measure a cell while the worker makes the next one's weights."""
    surface, benchmarks = inputs

    def job(horizons: Sequence[Trial]) -> Callable[[], list[Swept]]:
        cell = horizons[0].candidate
        try:
            weights, null = candidate_weights(plugin, cell, surface), plugin.null_result(cell.params, surface.market)
        except StrategyError as error:
            return partial(culled, horizons, error)
        # An ensemble's test is the worst of its constituents', each of which answers for its own.
        is_own = "null_test" in plugin.methods and not cell.constituents

        def swept(trial: Trial) -> Swept:
            result = backtest(trial.candidate, weights, surface)
            return Swept(replace(measure(trial.id, result, null, benchmarks), null_is_own=is_own), result.returns)

        return lambda: [swept(trial) for trial in horizons]

    return on_threads(map(job, cells), engine_threads(surface)) if len(cells) > 1 else (job(own)() for own in cells)
