"""Asset checks. A blocking one stops the run; the others report, and the rest of the work goes on."""

from collections.abc import Callable

import dagster as dg

from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import as_markdown
from rdco_assets.storage import tables, trading_tables
from rdco_assets.storage.table import Table
from rdco_assets.workflows.research import asset_checks
from rdco_assets.workflows.trading import asset_checks as trading
from rdco_assets.workspace import Workspace

FINDINGS = "findings"


def _check(table: Table, find: Callable[[Workspace], list[str]], *, blocking: bool = False) -> dg.AssetChecksDefinition:
    """A check with the name and the description of the function that finds its faults."""

    @dg.asset_check(asset=table.name, name=find.__name__, description=find.__doc__, blocking=blocking)
    def check(workspace: WorkspaceResource) -> dg.AssetCheckResult:
        faults = find(workspace.open())
        return dg.AssetCheckResult(
            passed=not faults,
            severity=dg.AssetCheckSeverity.ERROR if blocking else dg.AssetCheckSeverity.WARN,
            description=as_markdown(" ".join(faults)) or None,
            metadata={FINDINGS: dg.MetadataValue.json(faults)},
        )

    return check


CHECKS = [
    _check(tables.LANDED_BARS, asset_checks.ledger_integrity, blocking=True),
    _check(tables.LANDED_BARS, asset_checks.fetch_succeeded),
    _check(tables.BARS, asset_checks.data_quality),
    _check(tables.BARS, asset_checks.vendors_agree),
    _check(tables.BARS, asset_checks.index_coverage),
    _check(tables.FEATURES, asset_checks.wall, blocking=True),
    _check(tables.LEAKAGE_AUDIT, asset_checks.leakage),
    _check(tables.TRIALS, asset_checks.strategy_contract),
    _check(tables.SWEEP_RESULTS, asset_checks.lookahead),
    _check(tables.SWEEP_RESULTS, asset_checks.strategies_run),
    _check(tables.SURVIVORS, asset_checks.few_survivors),
    _check(tables.HOLDOUT_VERDICTS, asset_checks.budget, blocking=True),
    _check(tables.HOLDOUT_VERDICTS, asset_checks.reseal_calendar),
    _check(tables.HOLDOUT_VERDICTS, asset_checks.exceptions_signed_off),
    _check(tables.HOLDOUT_VERDICTS, asset_checks.access_log_complete),
    _check(trading_tables.BROKER_STATE, trading.reconciliation),
    _check(trading_tables.TARGET_POSITIONS, trading.fresh_data),
    _check(trading_tables.TARGET_POSITIONS, trading.risk_caps, blocking=True),
    _check(trading_tables.TARGET_POSITIONS, trading.kill_switch),
    _check(trading_tables.ORDERS, trading.broker_reachable),
    _check(trading_tables.ORDERS, trading.orders_accepted),
    _check(trading_tables.DRIFT, trading.within_bands),
    _check(trading_tables.DRIFT, trading.signals_match),
]
