"""Finds the cells that a sweep skips, because an earlier trial of theirs was a clone of a holdout FAIL."""

from collections.abc import Sequence

import numpy as np

from rdco_assets.core.trial import Trial
from rdco_assets.data.surface import Surface
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.storage.returns import stored_returns
from rdco_assets.validation.measure.benchmarks import Benchmarks, own_residuals
from rdco_assets.validation.verdict.blacklist import Failure, Residuals, blacklisting
from rdco_assets.workspace import Workspace


def without_clones(
    workspace: Workspace,
    book: TrialBook,
    surface: Surface,
    trials: Sequence[Trial],
    failures: Sequence[Failure],
    correlation: float,
) -> list[Trial]:
    """A cell that was never swept cannot be known for a clone, so it stays, and the gates stop it."""
    required = {trial.candidate.id for trial in trials} if failures else set()
    earlier = {trial.candidate.id: trial for trial in book.trials.values() if trial.candidate.id in required}
    if not earlier:
        return list(trials)
    with workspace.warehouse.read() as tables:
        stored = stored_returns(tables, [trial.id for trial in earlier.values()])

    benchmarks = Benchmarks.of(surface, workspace.config.engine)
    bars, clones = np.arange(len(benchmarks.dates)), set()
    for trial in (trial for trial in earlier.values() if trial.id in stored):
        end = int(np.searchsorted(benchmarks.dates, np.datetime64(trial.train_end), side="right"))
        if shared := min(end, len(stored[trial.id])):
            then = benchmarks.where((end - shared <= bars) & (bars < end))
            residuals = Residuals(then.dates, own_residuals(stored[trial.id][-shared:], then))
            if blacklisting(trial.candidate, residuals, failures, correlation):
                clones.add(trial.candidate.id)
    return [trial for trial in trials if trial.candidate.id not in clones]
