"""Computes the trials that are planned and have no result, and stores them in batches."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, islice

import polars as pl

from rdco_assets.core.errors import LookaheadError, StrategyError
from rdco_assets.core.trial import Trial
from rdco_assets.core.units import Floats
from rdco_assets.data.surface import Surface
from rdco_assets.storage.tables import SWEEP_RESULTS, TRIAL_RETURNS, TRIALS
from rdco_assets.storage.warehouse import Reader
from rdco_assets.strategy.loader import load
from rdco_assets.validation.screening import Swept, culled, screen
from rdco_assets.validation.yardstick import Yardstick
from rdco_assets.workflows.situation import Situation
from rdco_assets.workflows.train import current_trials, load_train
from rdco_assets.workspace import Workspace

BATCH_TRIALS = 200


def sweep(workspace: Workspace, tell: Callable[[str], None]) -> int:
    """Return the number of trials computed. `tell` is told of progress. The source that runs is the ledger's copy."""
    with workspace.lock():
        situation = Situation.of(workspace)
        train, book = load_train(situation), situation.book
        with workspace.warehouse.read() as tables:
            done = {trial_id for (trial_id,) in tables.tuples(f"SELECT trial_id FROM {SWEEP_RESULTS} WHERE NOT retry")}
        computed = 0
        for name, trials in current_trials(situation, train).items():
            pending = [trial for trial in trials if trial.id not in done]
            if not pending:
                continue
            yardstick = Yardstick.of(train.surfaces[name], workspace.config.engine)
            for code_id, group in groupby(pending, key=lambda trial: trial.candidate.code_id):
                own, strategy = list(group), book.strategies[code_id]
                tell(f"Sweeping {strategy.name} on {name}: {len(own):,} trials")
                results = iter(_results(strategy.source, own, train.surfaces[name], yardstick, book.n))
                while batch := list(islice(results, BATCH_TRIALS)):
                    _store(workspace, batch)
            computed += len(pending)
        return computed


def leaking_code(tables: Reader) -> dict[str, str]:
    """By code id, how it was caught looking ahead, on whichever surface and TRAIN."""
    query = f"SELECT code_id, min(fault) FROM {SWEEP_RESULTS} JOIN {TRIALS} USING (trial_id) WHERE status = 'lookahead'"
    return dict(tables.tuples(f"{query} GROUP BY code_id"))


def record_leak(workspace: Workspace, trial: Trial, error: LookaheadError) -> None:
    """Replace a trial's result with a leak that a closer check has found."""
    _store(workspace, culled([trial], error))


def stored_returns(tables: Reader, trial_ids: Sequence[str]) -> dict[str, Floats]:
    """The daily net returns of those of the trials that ran."""
    frame = tables.frame(f"FROM {TRIAL_RETURNS} WHERE trial_id IN (SELECT unnest(?::VARCHAR[]))", list(trial_ids))
    return {trial_id: returns.to_numpy() for trial_id, returns in zip(frame["trial_id"], frame["returns"], strict=True)}


def _results(source: str, trials: list[Trial], surface: Surface, yardstick: Yardstick, n: int) -> Iterable[Swept]:
    try:
        plugin = load(source)
    except StrategyError as error:
        return culled(trials, error)
    return screen(plugin, trials, surface, yardstick, n)


def _store(workspace: Workspace, batch: Sequence[Swept]) -> None:
    ran = [swept for swept in batch if len(swept.returns)]
    returns = {"trial_id": [s.measurement.trial_id for s in ran], "returns": [pl.Series(s.returns) for s in ran]}
    with workspace.warehouse.write() as tables:
        tables.delete(SWEEP_RESULTS, "trial_id", [swept.measurement.trial_id for swept in batch])
        tables.insert(SWEEP_RESULTS, (swept.measurement for swept in batch))
        tables.insert(TRIAL_RETURNS, pl.DataFrame(returns, TRIAL_RETURNS.schema))
