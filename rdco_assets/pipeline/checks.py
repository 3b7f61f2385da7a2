"""The asset checks as Dagster runs them: one step for each asset's."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import dagster as dg

from rdco_assets.core.errors import RdcoError
from rdco_assets.pipeline.messages import FAILED_CHECKS, as_markdown, hide_stacks, label_run, plain_refusals
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.workflows import checks
from rdco_assets.workflows.alerts.outbox import CheckOutcome, read_outbox
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

FINDINGS = "findings"


def _step(asset: str, own: Sequence[checks.Check]) -> dg.AssetChecksDefinition:
    specs = [dg.AssetCheckSpec(c.name, asset=asset, description=c.find.__doc__, blocking=c.blocking) for c in own]

    @dg.multi_asset_check(name=f"{asset}_checks", specs=specs, can_subset=True)
    def step(context: dg.AssetCheckExecutionContext, workspace: WorkspaceResource) -> Iterator[dg.AssetCheckResult]:
        instance, run = context.instance, context.run
        chosen, failed = {key.name for key in context.selected_asset_check_keys}, []
        with plain_refusals(instance, run):
            opened = workspace.open()
            for check in (check for check in own if check.name in chosen):
                faults = check.find(workspace.read() if check.ledger else opened)
                failed += [check] if faults else []
                yield dg.AssetCheckResult(check_name=check.name, asset_key=asset, **_result(check, opened, faults))
        if failed or FAILED_CHECKS in run.tags:
            names = [outcome.name for outcome in check_outcomes(instance, run.run_id) if not outcome.passed]
            label_run(instance, run, FAILED_CHECKS, ", ".join(names))
        if any(check.blocking for check in failed):
            hide_stacks(run)

    return step


CHECKS = [_step(asset, list(own)) for asset, own in groupby(checks.CHECKS, lambda check: check.table.name)]


def evaluate_again(state: WorkspaceState, asset: str) -> Iterator[dg.AssetCheckEvaluation]:
    """An asset's checks, outside any run. `ledger_integrity` would wait for the workspace, and is left to the next."""
    for check in checks.CHECKS:
        if check.table.name == asset and check.name != "ledger_integrity":
            with suppress(RdcoError):
                result = _result(check, state.workspace, check.faults(state))
                yield dg.AssetCheckEvaluation(dg.AssetKey(asset), check.name, **result)


def _result(check: checks.Check, workspace: Workspace, faults: list[str]) -> dict[str, Any]:
    metadata: dict[str, object] = {FINDINGS: dg.MetadataValue.json(faults)}
    if faults:
        since = read_outbox(workspace).failing_since.get(check.name, time.time())
        metadata["failing_since"] = dg.MetadataValue.timestamp(since)
    return {
        "passed": not faults,
        "severity": dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        "description": "\n\n".join(map(as_markdown, faults)) or None,
        "metadata": metadata,
    }


def check_outcomes(instance: dg.DagsterInstance, run_id: str) -> list[CheckOutcome]:
    """A finished run's evaluations. A failure sensor would miss those that do not fail the run."""
    outcomes = []
    for entry in instance.all_logs(run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION):
        evaluation = entry.dagster_event.event_specific_data if entry.dagster_event else None
        if isinstance(evaluation, dg.AssetCheckEvaluation):
            findings = evaluation.metadata[FINDINGS].value if FINDINGS in evaluation.metadata else None
            text = "\n".join(map(str, findings)) if isinstance(findings, list) else evaluation.description or ""
            outcomes.append(CheckOutcome(evaluation.check_name, evaluation.passed, text, entry.timestamp))
    return outcomes
