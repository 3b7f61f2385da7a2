"""What a schedule's tick asks for: one run for its day, unless the workspace has a reason to skip it."""

from collections.abc import Callable
from datetime import date

import dagster as dg

from rdco_assets.core.errors import RdcoError
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.workspace import Workspace


def run_or_skip(
    context: dg.ScheduleEvaluationContext,
    workspace: WorkspaceResource,
    reason_to_skip: Callable[[Workspace, date], str | None],
    config: dg.RunConfig | None = None,
) -> dg.RunRequest | dg.SkipReason:
    day = context.scheduled_execution_time.date()
    try:
        reason = reason_to_skip(workspace.open(), day)
    except RdcoError as error:
        reason = str(error)
    return dg.SkipReason(reason) if reason else dg.RunRequest(run_key=str(day), run_config=config)
