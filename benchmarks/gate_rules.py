"""Judges the same simulated worlds under both rules: `python -m benchmarks.gate_rules WORLD IR WORLDS [--copies N]`.

Each world is that of `rdco calibrate`, and is swept once. With `--copies`, the ledger also has that many trials that
each correlate 0.99 with one of the grid's, as years of small changes would leave it.
"""

import argparse
import math
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context
from typing import get_args

import numpy as np

from rdco_assets.core.blas import one_blas_thread
from rdco_assets.data.worlds import WorldName, make_world
from rdco_assets.strategy.plugin import Plugin, load
from rdco_assets.strategy.source import read_source
from rdco_assets.validation.calibration import Rates, SweptWorld, WorldOutcome, wilson_interval
from rdco_assets.validation.gates.settings import RuleName
from rdco_assets.validation.gates.stages import Stage
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.episodes import drawdown_spans
from rdco_assets.workflows.research.calibrating import calibration_settings
from rdco_assets.workflows.starter_files import BUILT_IN_STRATEGIES, template

RULES: tuple[RuleName, ...] = get_args(RuleName)
COPY_CORRELATION = 0.99


@cache
def built_ins() -> list[Plugin]:
    return [load(read_source(template(f"strategies/{name}.py"))) for name in BUILT_IN_STRATEGIES]


def with_copies(gates: SurfaceGates, copies: int, random: np.random.Generator) -> SurfaceGates:
    originals = random.choice(gates.months.residuals, copies)
    noise = random.standard_normal(originals.shape) * originals.std(axis=1, keepdims=True)
    sums = COPY_CORRELATION * originals + math.sqrt(1 - COPY_CORRELATION**2) * noise
    draws = gates.draws.including([f"copy {number}" for number in range(copies)], gates.benchmarks.dates, sums)
    return replace(gates, ledger_n=gates.ledger_n + copies, draws=draws)


@one_blas_thread()
def judge(options: argparse.Namespace, number: int) -> tuple[list[WorldOutcome], bool]:
    """Its outcome under each rule, and whether its TRAIN has too few falls of 15% for the independent rule."""
    settings, random = calibration_settings(None), np.random.default_rng([options.seed, number])
    swept = SweptWorld.of(make_world(options.world, options.ir, random), built_ins(), settings)
    gates = swept.gates(settings.gates)
    gates = with_copies(gates, options.copies, random) if options.copies else gates
    judges = (replace(gates, settings=calibration_settings(None, rule).gates) for rule in RULES)
    falls = drawdown_spans(gates.benchmarks.factors.index, settings.gates.confirm.episode_drawdown)
    return [swept.outcome(own, settings.verdict) for own in judges], len(falls) < settings.gates.confirm.min_episodes


def share(count: int, total: int) -> str:
    low, high = wilson_interval(count, total)
    return f"{count} = {count / total:.2%} ({low:.2%} to {high:.2%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("world", choices=get_args(WorldName))
    parser.add_argument("ir", type=float)
    parser.add_argument("worlds", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--copies", type=int, default=0)
    options = parser.parse_args()
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        judged = list(pool.map(partial(judge, options), range(options.worlds), chunksize=5))
    print(f"{options}. {sum(is_calm for _, is_calm in judged)} TRAINs have fewer than two falls of 15%.")
    for place, rule in enumerate(RULES):
        rates = Rates.of(options.ir, outcomes := [own[place] for own, _ in judged])
        calm = sum(own[place].stage == Stage.STRESS for own, is_calm in judged if is_calm)
        stops = Counter(outcome.stage for outcome in outcomes if outcome.stage)
        print(
            f"  {rule}: attainable IR {rates.attainable_ir:.2f}; reached {share(rates.reached, rates.worlds)}; "
            f"promoted {share(rates.promoted, rates.worlds)}\n    stopped at {dict(stops)}; of those TRAINs, "
            f"{calm} at stress"
        )


if __name__ == "__main__":
    main()
