"""What the joint rule adds to a run, with 10,000 trials of one family on 19 years."""

from dataclasses import replace

import numpy as np

from benchmarks.gate_rules import built_ins
from benchmarks.measuring import show, timed
from rdco_assets.core.blas import one_blas_thread
from rdco_assets.data.worlds import make_world
from rdco_assets.validation.calibration import SweptWorld
from rdco_assets.validation.gates.family_search import weakest_without_a_period
from rdco_assets.validation.stats.search import Draws
from rdco_assets.validation.stats.selection import Selector
from rdco_assets.workflows.research.calibrating import calibration_settings

TRIALS = 10_000
MOST_SECONDS = 2

if __name__ == "__main__":
    settings, random = calibration_settings(None), np.random.default_rng(0)
    swept = SweptWorld.of(make_world("reference", 1.0, random), built_ins()[:1], settings)
    trials = [
        replace(scored, trial=replace(scored.trial, data_version=str(number)), source=scored.returns.copy())
        for number, scored in enumerate(random.choice(swept.grid_trials, TRIALS))
    ]
    gates = replace(swept.gates(settings.gates), scored_trials=trials, ledger_n=TRIALS)
    assert len(gates.varying) == len({scored.trial.id for scored in trials}) == TRIALS
    selector = Selector([scored.returns for scored in trials], gates.benchmarks.factors)
    screening, _ = timed(lambda: [gates.rule.null_test(gates, scored) for scored in trials])
    with one_blas_thread():
        periods, _ = timed(lambda: weakest_without_a_period([selector], gates.benchmarks))
    drawing, _ = timed(lambda: gates.added_to(Draws()))
    detail = f"Gate 0 takes {screening:.2f} s, and leaving out a period {periods:.2f} s."
    show("Each run that judges them, over 2 s", (screening + periods) / MOST_SECONDS, detail, most=1)
    show("Entering them all in the draws, once, over 2 s", drawing / MOST_SECONDS, f"{drawing:.2f} s.", most=1)
