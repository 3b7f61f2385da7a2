"""Asset checks. A blocking one stops the run; the others report, and the rest of the work goes on."""

from collections.abc import Callable

import dagster as dg

from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import as_markdown
from rdco_assets.storage import tables, trading_tables
from rdco_assets.storage.table import Table
from rdco_assets.workflows import health
from rdco_assets.workflows.trading import health as trading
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
    _check(tables.LANDED_BARS, health.ledger_integrity, blocking=True),
    _check(tables.LANDED_BARS, health.fetch_succeeded),
    _check(tables.BARS, health.data_quality),
    _check(tables.BARS, health.vendors_agree),
    _check(tables.BARS, health.index_coverage),
    _check(tables.FEATURES, health.wall, blocking=True),
    _check(tables.LEAKAGE_AUDIT, health.leakage),
    _check(tables.TRIALS, health.strategy_contract),
    _check(tables.SWEEP_RESULTS, health.lookahead),
    _check(tables.SWEEP_RESULTS, health.strategies_run),
    _check(tables.SURVIVORS, health.few_survivors),
    _check(tables.HOLDOUT_VERDICTS, health.budget, blocking=True),
    _check(tables.HOLDOUT_VERDICTS, health.reseal_calendar),
    _check(tables.HOLDOUT_VERDICTS, health.exceptions_signed_off),
    _check(tables.HOLDOUT_VERDICTS, health.access_log_complete),
    _check(trading_tables.BROKER_STATE, trading.reconciliation),
    _check(trading_tables.TARGET_POSITIONS, trading.fresh_data),
    _check(trading_tables.TARGET_POSITIONS, trading.risk_caps, blocking=True),
    _check(trading_tables.TARGET_POSITIONS, trading.kill_switch),
    _check(trading_tables.ORDERS, trading.broker_reachable),
    _check(trading_tables.ORDERS, trading.orders_accepted),
    _check(trading_tables.DRIFT, trading.within_bands),
    _check(trading_tables.DRIFT, trading.signals_match),
]
