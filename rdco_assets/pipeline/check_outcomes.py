"""Reads a finished run's check evaluations back. A failure sensor would miss those that do not fail the run."""

import dagster as dg

from rdco_assets.pipeline.checks import FINDINGS
from rdco_assets.workflows.alerts.outbox import CheckOutcome


def check_outcomes(instance: dg.DagsterInstance, run_id: str) -> list[CheckOutcome]:
    outcomes = []
    for entry in instance.all_logs(run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION):
        evaluation = entry.dagster_event.event_specific_data if entry.dagster_event else None
        if isinstance(evaluation, dg.AssetCheckEvaluation):
            findings = evaluation.metadata[FINDINGS].value if FINDINGS in evaluation.metadata else None
            text = "\n".join(map(str, findings)) if isinstance(findings, list) else evaluation.description or ""
            outcomes.append(CheckOutcome(evaluation.check_name, evaluation.passed, text, entry.timestamp))
    return outcomes
