"""Computes the trials that are planned and have no result that stands, and stores them in batches."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import groupby

from rdco_assets.core.blas import one_blas_thread
from rdco_assets.core.errors import LookaheadError, StrategyError
from rdco_assets.core.trial import Trial
from rdco_assets.core.words import counted
from rdco_assets.discovery.two_workers import on_two_workers
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.storage.returns import store_returns
from rdco_assets.storage.tables import SWEEP_RESULTS, TRIAL_RETURNS, TRIALS
from rdco_assets.storage.warehouse import Reader
from rdco_assets.strategy.plugin import load
from rdco_assets.validation.gates.lookahead import Swept, culled, screen
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.validation.stats.search import draw_ahead
from rdco_assets.workflows.data.train import Train, current_trials
from rdco_assets.workflows.research.dask_cluster import spreading
from rdco_assets.workflows.research.early_checks import PendingGrid, checking_early, early_faults
from rdco_assets.workspace import Workspace

# Results are stored after this many trials or this long, whichever comes first. A kill loses no more.
BATCH_TRIALS = 500
BATCH_SECONDS = 10.0
# With fewer prices times trials, handing out the cells costs about what a second worker saves.
TWO_WORKERS_WORK = 10_000_000


@one_blas_thread()
def sweep(workspace: Workspace, book: TrialBook, train: Train, tell: Callable[[str], None]) -> int:
    """Return the number of trials computed. `tell` is told of progress. The source that runs is the ledger's copy."""
    limits = workspace.config.sweep
    current = current_trials(workspace.config, book, train)
    with workspace.warehouse.read() as tables:
        results = standing_results(tables, current, train)
    done = {key for key, result in results.items() if not result.retry or limits.would_repeat(result.fault)}
    pending = [
        (name, PendingGrid(book.strategies[code_id].source, list(trials), train.surfaces[name]))
        for name in current
        for code_id, trials in groupby((t for t in current[name] if t.id not in done), lambda t: t.candidate.code_id)
    ]
    if not pending:
        return 0
    pending.sort(key=lambda named: named[1].prices)
    config, grids = workspace.config, [grid for _, grid in pending]
    recorder = _Recorder(workspace, tell, sum(len(grid.trials) for grid in grids))
    with spreading(config.cluster) as spread, checking_early(config, grids), closing(recorder):
        for name, grid in pending:
            benchmarks = Benchmarks.of(grid.surface, config.engine)
            tell(f"Sweeping {book.strategy_of(grid.trials[0]).name} on {name}: {counted(len(grid.trials), 'trial')}")
            try:
                plugin = load(grid.source, limits)
            except StrategyError as error:
                recorder.add(culled(grid.trials, error))
                continue
            # The second worker is free for the last grid, as it has no more samples to check.
            faults = early_faults(grid)
            own = on_two_workers if faults and grid is grids[-1] and grid.work >= TWO_WORKERS_WORK else spread
            swept = screen(plugin, grid.trials, grid.surface, benchmarks, book.n, own, recorder.on_check, faults)
            with closing(swept):  # An interrupt stops the cells that are under way.
                recorder.add(_stamped(result, grid.surface.screening) for result in swept)
        draw_ahead(grids[-1].surface.scored_dates)  # The gates come next, and storing the results takes one core.
    return recorder.total


def standing_results(tables: Reader, current: Mapping[str, Sequence[Trial]], train: Train) -> dict[str, Measurement]:
    """By id, the stored results of these surfaces' trials. An outdated one counts as not computed yet."""
    surfaces = {trial.id: train.surfaces[name] for name, trials in current.items() for trial in trials}
    results = tables.rows(SWEEP_RESULTS, Measurement, "trial_id IN (SELECT unnest(?::VARCHAR[]))", list(surfaces))
    return {result.trial_id: result for result in results if not result.is_outdated(surfaces[result.trial_id])}


def _stamped(swept: Swept, screening: str | None) -> Swept:
    return replace(swept, measurement=replace(swept.measurement, screening=screening))


@dataclass
class _Recorder:
    """The one writer of results. Closing it stores what it has, so an interrupted sweep loses no finished trial."""

    workspace: Workspace
    tell: Callable[[str], None]
    total: int
    finished: int = 0
    batch: list[Swept] = field(default_factory=list)
    last_told: float = field(default_factory=time.monotonic)

    def add(self, results: Iterable[Swept]) -> None:
        for swept in results:
            self.batch.append(swept)
            self.finished += 1
            if len(self.batch) >= BATCH_TRIALS:
                self.close()
            self._now_and_then(f"  {self.finished:,} of the run's {self.total:,} trials are stored")

    def on_check(self, checked: int, sampled: int) -> None:
        self._now_and_then(f"  {checked} of {sampled} sampled cells are checked for lookahead")

    def close(self) -> None:
        batch, self.batch = self.batch, []
        if batch:
            _store(self.workspace, batch)

    def _now_and_then(self, progress: str) -> None:
        if time.monotonic() - self.last_told >= BATCH_SECONDS:
            self.close()
            self.tell(progress)
            self.last_told = time.monotonic()


def leaking_code(tables: Reader) -> dict[str, str]:
    """By code id, how it was caught looking ahead, on whichever surface and TRAIN."""
    query = f"SELECT code_id, min(fault) FROM {SWEEP_RESULTS} JOIN {TRIALS} USING (trial_id) WHERE status = 'lookahead'"
    return dict(tables.tuples(f"{query} GROUP BY code_id"))


def record_leak(workspace: Workspace, trial: Trial, error: LookaheadError) -> None:
    """Replace a trial's result with a leak that a closer check has found."""
    _store(workspace, culled([trial], error))


def _store(workspace: Workspace, batch: Sequence[Swept]) -> None:
    with workspace.warehouse.write() as tables:
        tables.delete(SWEEP_RESULTS, "trial_id", [swept.measurement.trial_id for swept in batch])
        tables.delete(TRIAL_RETURNS, "trial_id", [swept.measurement.trial_id for swept in batch if len(swept.returns)])
        tables.insert(SWEEP_RESULTS, (swept.measurement for swept in batch))
        store_returns(tables, {swept.measurement.trial_id: swept.returns for swept in batch})
