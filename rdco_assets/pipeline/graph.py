"""The whole asset graph, with its jobs."""

import warnings
from pathlib import Path

import dagster as dg

from rdco_assets.pipeline import data, holdout, research, schedules, trading
from rdco_assets.pipeline.checks import CHECKS
from rdco_assets.pipeline.inputs import INPUTS
from rdco_assets.pipeline.resources import HeldWorkspace, WorkspaceResource
from rdco_assets.pipeline.sensors import SENSORS

# Dagster passes this argument itself when it binds a sensor's job to resources, and then warns about it.
warnings.filterwarnings("ignore", "Parameter `owners` of initializer `SensorDefinition", dg.BetaWarning)
# In a notebook an event loop is already running, so Dagster cannot wind down its own, which it never used.
warnings.filterwarnings("ignore", "coroutine 'BaseEventLoop.shutdown_asyncgens' was never awaited", RuntimeWarning)

research_job = dg.define_asset_job(
    "research_job",
    dg.AssetSelection.all() - dg.AssetSelection.assets(*trading.DAILY_ASSETS),
    description="Publishes TRAIN, counts and sweeps new trials, and judges all of them. `rdco run` launches it.",
)
sweep_job = dg.define_asset_job(
    "sweep_job",
    dg.AssetSelection.assets(research.sweep_results, research.gates),
    description="Sweeps the trials that are already counted, and judges all of them. `rdco ensemble` launches it.",
)
judging_job = dg.define_asset_job(
    "judging_job",
    dg.AssetSelection.assets(research.gates, holdout.holdout_verdicts),
    description="Judges the stored trials again, as after a query has raised N. It adds no trial.",
)


def build_definitions(root: Path | None = None, held: HeldWorkspace | None = None) -> dg.Definitions:
    return dg.Definitions(
        assets=[
            *INPUTS,
            data.landed_bars,
            data.train,
            data.train_slice,
            research.leakage_audit,
            research.sweep_plan,
            research.trials,
            research.sweep_results,
            research.gates,
            holdout.holdout_blocks,
            holdout.holdout_verdicts,
            trading.deployments,
            *trading.DAILY_ASSETS,
        ],
        asset_checks=CHECKS,
        jobs=[research_job, sweep_job, judging_job, holdout.holdout_job, data.fetch_job, trading.daily_job],
        schedules=[schedules.fetch_schedule, schedules.daily_schedule],
        sensors=SENSORS,
        resources={"workspace": held or WorkspaceResource(root=str(root) if root else None)},
        # A process for each step would take ten times as long as the steps do.
        executor=dg.in_process_executor,
    )
