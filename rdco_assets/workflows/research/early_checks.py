"""Checks samples of cells for lookahead in the second worker, while this process loads, writes and sweeps."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.trial import Trial
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.sweep import is_wide
from rdco_assets.strategy.plugin import load
from rdco_assets.strategy.worker.process import SECOND_WORKER, is_heard
from rdco_assets.strategy.worker.threads import thread_for
from rdco_assets.validation.gates.lookahead import check_sample, sample_of
from rdco_assets.workspace import Config

# With fewer prices times trials, the checks are over before a second worker could start.
LEAST_WORK = 1_000_000
# Of so many grids on wide surfaces, the first worker checks one.
WIDE_GRIDS_PER_TURN = 4

# By the ids of a grid's trials, each sampled cell's fault.
_started = ContextVar[dict[tuple[str, ...], list[Future[StrategyError | None]]] | None]("started", default=None)


@dataclass(frozen=True, eq=False)
class PendingGrid:
    """One strategy's trials on one surface that are still to be swept."""

    source: str
    trials: Sequence[Trial]
    surface: Surface

    @property
    def prices(self) -> int:
        """Small surfaces go first, so that there is something to sweep while the slow samples are checked."""
        return self.surface.tape.close.size

    @property
    def work(self) -> int:
        return len(self.trials) * self.prices

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(trial.id for trial in self.trials)


@contextmanager
def checking_early(config: Config, grids: Sequence[PendingGrid]) -> Iterator[None]:
    """Start their checks, in order, unless an outer block has or they are better made elsewhere."""
    is_worth_it = bool(grids) if SECOND_WORKER.is_started else sum(grid.work for grid in grids) >= LEAST_WORK
    if _started.get() or config.cluster.scheduler or not is_worth_it:
        yield
        return
    SECOND_WORKER.prepare()
    token = _started.set(started := {})
    try:
        with thread_for(SECOND_WORKER) as thread:
            for grid in _second_workers_share(grids):
                with suppress(StrategyError):  # The sweep reports it.
                    plugin, sample = load(grid.source, config.sweep), sample_of(grid.trials)
                    faults = check_sample(plugin, sample, grid.surface)
                    started[grid.key] = [thread.submit(_next_unheard, faults) for _ in sample]
            yield
    finally:
        _started.reset(token)
        SECOND_WORKER.renew()  # Frees its market.


def _next_unheard(faults: Iterator[StrategyError | None]) -> StrategyError | None:
    """Its trials may not be counted yet, so nothing that it prints is shown. The sweep runs the cell again."""
    token = is_heard.set(False)
    try:
        return next(faults, None)
    finally:
        is_heard.reset(token)


def _second_workers_share(grids: Sequence[PendingGrid]) -> list[PendingGrid]:
    """On a wide surface the samples take longer than the sweep, which would wait, and so checks some itself.

    It starts with one of those, and the second worker gets ahead meanwhile.
    """
    left = [grid for grid in grids if is_wide(grid.surface)][:-2:WIDE_GRIDS_PER_TURN]
    return sorted((grid for grid in grids if grid not in left), key=lambda grid: grid.prices)


def early_faults(grid: PendingGrid) -> Iterator[StrategyError | None] | None:
    """What `check_sample` gives for it, as that comes in. None if its checks were not started."""
    checks = (_started.get() or {}).get(grid.key)
    return None if checks is None else (check.result() for check in checks)
