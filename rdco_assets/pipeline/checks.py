"""Asset checks. A blocking one stops the run; the others report, and the rest of the work goes on."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import dagster as dg

from rdco_assets.core.errors import RdcoError
from rdco_assets.pipeline.messages import FAILED_CHECKS, as_markdown, hide_stacks, label_run, plain_refusals
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.storage import tables, trading_tables
from rdco_assets.storage.table import Table
from rdco_assets.workflows.alerts.outbox import CheckOutcome, read_outbox
from rdco_assets.workflows.data import asset_checks as data
from rdco_assets.workflows.holdout import asset_checks as holdout
from rdco_assets.workflows.research import asset_checks as research
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading import asset_checks as trading
from rdco_assets.workspace import Workspace

FINDINGS = "findings"


@dataclass(frozen=True)
class _Check:
    """It has the name and the description of `find`, which takes the workspace, or with `ledger` its state."""

    table: Table
    find: Callable[[Any], list[str]]
    blocking: bool = False
    ledger: bool = False

    def result(self, workspace: Workspace, faults: list[str]) -> dict[str, Any]:
        since = read_outbox(workspace).failing_since.get(self.find.__name__, time.time()) if faults else None
        return {
            "passed": not faults,
            "severity": dg.AssetCheckSeverity.ERROR if self.blocking else dg.AssetCheckSeverity.WARN,
            "description": "\n\n".join(map(as_markdown, faults)) or None,
            "metadata": {FINDINGS: dg.MetadataValue.json(faults)}
            | ({"failing_since": dg.MetadataValue.timestamp(since)} if since else {}),
        }

    def definition(self) -> dg.AssetChecksDefinition:
        name = self.find.__name__

        @dg.asset_check(asset=self.table.name, name=name, description=self.find.__doc__, blocking=self.blocking)
        def check(context: dg.AssetCheckExecutionContext, workspace: WorkspaceResource) -> dg.AssetCheckResult:
            instance, run = context.instance, context.run
            with plain_refusals(instance, run):
                faults = self.find(workspace.read() if self.ledger else workspace.open())
            if faults or FAILED_CHECKS in run.tags:
                failed = [outcome.name for outcome in check_outcomes(instance, run.run_id) if not outcome.passed]
                label_run(instance, run, FAILED_CHECKS, ", ".join(failed + [name] * bool(faults)))
            if faults and self.blocking:
                hide_stacks(run)
            return dg.AssetCheckResult(**self.result(workspace.open(), faults))

        return check


_CHECKS = [
    _Check(tables.LANDED_BARS, holdout.ledger_integrity, blocking=True),
    _Check(tables.LANDED_BARS, data.fetch_succeeded),
    _Check(tables.BARS, data.data_quality),
    _Check(tables.BARS, data.vendors_agree),
    _Check(tables.BARS, data.index_coverage),
    _Check(tables.FEATURES, data.wall, blocking=True, ledger=True),
    _Check(tables.LEAKAGE_AUDIT, research.leakage),
    _Check(tables.TRIALS, research.strategy_contract),
    _Check(tables.TRIALS, research.strategies_swept),
    _Check(tables.SWEEP_RESULTS, research.lookahead, ledger=True),
    _Check(tables.SWEEP_RESULTS, research.strategies_run, ledger=True),
    _Check(tables.SURVIVORS, research.few_survivors),
    _Check(tables.GATE_RESULTS, research.plausible_results, ledger=True),
    _Check(tables.HOLDOUT_VERDICTS, holdout.budget, blocking=True, ledger=True),
    _Check(tables.HOLDOUT_VERDICTS, holdout.reseal_calendar, ledger=True),
    _Check(tables.HOLDOUT_VERDICTS, holdout.exceptions_signed_off, ledger=True),
    _Check(tables.HOLDOUT_VERDICTS, holdout.access_log_complete, ledger=True),
    _Check(trading_tables.BROKER_STATE, trading.reconciliation),
    _Check(trading_tables.TARGET_POSITIONS, trading.fresh_data),
    _Check(trading_tables.TARGET_POSITIONS, trading.risk_caps, blocking=True),
    _Check(trading_tables.TARGET_POSITIONS, trading.kill_switch),
    _Check(trading_tables.ORDERS, trading.broker_reachable),
    _Check(trading_tables.ORDERS, trading.orders_accepted),
    _Check(trading_tables.DRIFT, trading.within_bands, ledger=True),
    _Check(trading_tables.DRIFT, trading.signals_match, ledger=True),
]
CHECKS = [check.definition() for check in _CHECKS]


def evaluate_again(state: WorkspaceState, asset: str) -> Iterator[dg.AssetCheckEvaluation]:
    """An asset's checks, outside any run. `ledger_integrity` would wait for the workspace, and is left to the next."""
    for check in _CHECKS:
        if check.table.name == asset and check.find is not holdout.ledger_integrity:
            with suppress(RdcoError):
                faults = check.find(state if check.ledger else state.workspace)
                result = check.result(state.workspace, faults)
                yield dg.AssetCheckEvaluation(dg.AssetKey(asset), check.find.__name__, **result)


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
