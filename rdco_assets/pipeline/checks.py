"""Asset checks. A blocking one stops the run; the others report, and the rest of the work goes on."""

from collections.abc import Callable
from typing import Any

import dagster as dg

from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import as_markdown
from rdco_assets.storage import tables, trading_tables
from rdco_assets.storage.table import Table
from rdco_assets.workflows.alerts.outbox import CheckOutcome
from rdco_assets.workflows.data import asset_checks as data
from rdco_assets.workflows.holdout import asset_checks as holdout
from rdco_assets.workflows.research import asset_checks as research
from rdco_assets.workflows.trading import asset_checks as trading

FINDINGS = "findings"


def _check(
    table: Table, find: Callable[[Any], list[str]], *, blocking: bool = False, ledger: bool = False
) -> dg.AssetChecksDefinition:
    """It has the name and the description of `find`, which takes the workspace, or with `ledger` its state."""

    @dg.asset_check(asset=table.name, name=find.__name__, description=find.__doc__, blocking=blocking)
    def check(workspace: WorkspaceResource) -> dg.AssetCheckResult:
        faults = find(workspace.read() if ledger else workspace.open())
        return dg.AssetCheckResult(
            passed=not faults,
            severity=dg.AssetCheckSeverity.ERROR if blocking else dg.AssetCheckSeverity.WARN,
            description=as_markdown(" ".join(faults)) or None,
            metadata={FINDINGS: dg.MetadataValue.json(faults)},
        )

    return check


CHECKS = [
    _check(tables.LANDED_BARS, holdout.ledger_integrity, blocking=True),
    _check(tables.LANDED_BARS, data.fetch_succeeded),
    _check(tables.BARS, data.data_quality),
    _check(tables.BARS, data.vendors_agree),
    _check(tables.BARS, data.index_coverage),
    _check(tables.FEATURES, data.wall, blocking=True, ledger=True),
    _check(tables.LEAKAGE_AUDIT, research.leakage),
    _check(tables.TRIALS, research.strategy_contract),
    _check(tables.TRIALS, research.strategies_swept),
    _check(tables.SWEEP_RESULTS, research.lookahead, ledger=True),
    _check(tables.SWEEP_RESULTS, research.strategies_run, ledger=True),
    _check(tables.SURVIVORS, research.few_survivors),
    _check(tables.GATE_RESULTS, research.plausible_results, ledger=True),
    _check(tables.HOLDOUT_VERDICTS, holdout.budget, blocking=True, ledger=True),
    _check(tables.HOLDOUT_VERDICTS, holdout.reseal_calendar, ledger=True),
    _check(tables.HOLDOUT_VERDICTS, holdout.exceptions_signed_off, ledger=True),
    _check(tables.HOLDOUT_VERDICTS, holdout.access_log_complete, ledger=True),
    _check(trading_tables.BROKER_STATE, trading.reconciliation),
    _check(trading_tables.TARGET_POSITIONS, trading.fresh_data),
    _check(trading_tables.TARGET_POSITIONS, trading.risk_caps, blocking=True),
    _check(trading_tables.TARGET_POSITIONS, trading.kill_switch),
    _check(trading_tables.ORDERS, trading.broker_reachable),
    _check(trading_tables.ORDERS, trading.orders_accepted),
    _check(trading_tables.DRIFT, trading.within_bands, ledger=True),
    _check(trading_tables.DRIFT, trading.signals_match, ledger=True),
]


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
