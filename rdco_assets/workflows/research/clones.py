"""The cells that a sweep skips because an earlier trial of theirs was a clone of a holdout FAIL."""

from collections.abc import Sequence

import numpy as np

from rdco_assets.core.trial import Trial
from rdco_assets.data.surface import Surface
from rdco_assets.storage.returns import stored_returns
from rdco_assets.validation.measure.benchmarks import Yardstick, own_residuals
from rdco_assets.validation.verdict.blacklist import Failure, Residuals, blacklisting
from rdco_assets.workflows.state import Situation


def without_clones(
    situation: Situation, surface: Surface, trials: Sequence[Trial], failures: Sequence[Failure]
) -> list[Trial]:
    """A cell that was never swept cannot be known for a clone, so it stays, and the gates stop it."""
    wanted = {trial.candidate.id for trial in trials} if failures else set()
    earlier = {one.candidate.id: one for one in situation.book.trials.values() if one.candidate.id in wanted}
    if not earlier:
        return list(trials)
    with situation.workspace.warehouse.read() as tables:
        stored = stored_returns(tables, [trial.id for trial in earlier.values()])

    yardstick = Yardstick.of(surface, situation.workspace.config.engine)
    bars, clones = np.arange(len(yardstick.dates)), set()
    for trial in (one for one in earlier.values() if one.id in stored):
        end = int(np.searchsorted(yardstick.dates, np.datetime64(trial.train_end), side="right"))
        if shared := min(end, len(stored[trial.id])):
            then = yardstick.where((end - shared <= bars) & (bars < end))
            residuals = Residuals(then.dates, own_residuals(stored[trial.id][-shared:], then))
            if blacklisting(trial.candidate, residuals, failures, situation.holdout.policy.gates.clone_correlation):
                clones.add(trial.candidate.id)
    return [trial for trial in trials if trial.candidate.id not in clones]
