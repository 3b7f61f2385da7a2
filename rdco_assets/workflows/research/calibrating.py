"""`rdco calibrate`: many simulated worlds, side by side. It reads a workspace's policy, and writes nothing."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from rdco_assets.core.blas import one_blas_thread
from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed
from rdco_assets.data.synthetic import DRIFT_FOR_IR
from rdco_assets.data.worlds import REFERENCE_CLOSES, SYMBOLS, WorldName, make_world
from rdco_assets.discovery.settings import DaskSettings
from rdco_assets.strategy.limits import DEFAULT_LIMITS, Limits
from rdco_assets.strategy.plugin import Plugin, load
from rdco_assets.strategy.source import read_source
from rdco_assets.validation.calibration import CalibrationSettings, Rates, WorldOutcome, run_world
from rdco_assets.validation.gates.settings import RuleName
from rdco_assets.workflows.research.dask_cluster import spreading
from rdco_assets.workflows.research.draft_check import check_draft
from rdco_assets.workflows.starter_files import BUILT_IN_STRATEGIES, template
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Config, Workspace

MAX_IR = 5.0
# Starting a worker takes about as long as this many worlds do.
WORLDS_FOR_A_WORKER = 15


@dataclass(frozen=True)
class Study:
    """`irs` are the true IRs of the rows, each of `worlds` worlds. With no `files`, the built-ins are swept."""

    world: WorldName = "reference"
    worlds: int = 100
    seed: int = 0
    irs: Sequence[float] = tuple(DRIFT_FOR_IR)
    files: Sequence[Path] = ()
    # In place of the policy's.
    rule: RuleName | None = None


@dataclass(frozen=True, eq=False)
class _Design:
    """All that a process needs to run any of a study's worlds."""

    world: WorldName
    seed: int
    plugins: tuple[Plugin, ...]
    settings: CalibrationSettings


def calibrate(workspace: Workspace | None, study: Study, workers: int, advance: Callable[[], None]) -> list[Rates]:
    """Under the policy in force, or the defaults where there is no workspace. `advance` is called after each world."""
    if study.world in REFERENCE_CLOSES and (odd := [f"{ir:g}" for ir in study.irs if ir not in DRIFT_FOR_IR]):
        raise RefusedError(
            f"The {study.world} world has no IR {listed(odd)}. Choose from {listed(map(str, DRIFT_FOR_IR))}."
        )
    if not all(0 <= ir <= MAX_IR for ir in study.irs):
        raise RefusedError(f"A true IR must lie between 0 and {MAX_IR:g}.")
    settings = calibration_settings(workspace, study.rule)
    plugins = _plugins(study, workspace.config.sweep if workspace else DEFAULT_LIMITS)
    tasks = [(ir, number) for ir in study.irs for number in range(study.worlds)]
    outcomes = []
    cluster = workspace.config.cluster if workspace else DaskSettings()
    for outcome in _run_all(_Design(study.world, study.seed, plugins, settings), tasks, workers, cluster):
        outcomes.append(outcome)
        advance()
    return [Rates.of(ir, outcomes[row * study.worlds : (row + 1) * study.worlds]) for row, ir in enumerate(study.irs)]


def calibration_settings(workspace: Workspace | None, rule: RuleName | None = None) -> CalibrationSettings:
    config = workspace.config if workspace else Config()
    holdout = WorkspaceState.read(workspace).holdout if workspace else None
    policy = holdout.policy if holdout and holdout.epoch else config.policy
    untaxed = config.engine.model_copy(update={"tax": config.engine.tax.model_copy(update={"account": "tax-free"})})
    gates = policy.gates.model_copy(update={"rule": rule or policy.gates.rule_name})
    return CalibrationSettings(gates, policy.verdict, untaxed, policy.holdout.gap_bars)


def _plugins(study: Study, limits: Limits) -> tuple[Plugin, ...]:
    """A user's files get their lookahead check here, once, and not in every world."""
    for path in study.files:
        check_draft(path)
    paths = study.files or [template(f"strategies/{name}.py") for name in BUILT_IN_STRATEGIES]
    plugins = tuple(load(source, limits) for source in dict.fromkeys(map(read_source, paths)))
    symbols = SYMBOLS if study.world == "many-symbols" else 1
    if not any(plugin.min_symbols <= symbols for plugin in plugins):
        raise RefusedError("These strategies need more symbols than this world has. Try `--world many-symbols`.")
    return plugins


def _run_all(
    design: _Design, tasks: Sequence[tuple[float, int]], workers: int, cluster: DaskSettings
) -> Iterator[WorldOutcome]:
    workers = min(workers, len(tasks) // WORLDS_FOR_A_WORKER)
    if cluster.scheduler or workers < 2:
        with spreading(cluster) as spread:
            yield from spread(_run_each, design, tasks)
        return
    # A forked worker could inherit a lock that one of Polars' threads holds.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(partial(_run_one, design), tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def _run_each(design: _Design, tasks: Sequence[tuple[float, int]]) -> Iterator[WorldOutcome]:
    return (_run_one(design, task) for task in tasks)


@one_blas_thread()
def _run_one(design: _Design, task: tuple[float, int]) -> WorldOutcome:
    """A world depends on the seed and its own number alone, so the result is the same for any number of workers."""
    ir, number = task
    world = make_world(design.world, ir, np.random.default_rng([design.seed, number]))
    return run_world(world, design.plugins, design.settings)
