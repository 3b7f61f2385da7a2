"""The asset checks. A blocking one stops the run; the others report, and the rest of the work goes on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rdco_assets.storage import tables, trading_tables
from rdco_assets.storage.table import Table
from rdco_assets.workflows.data import asset_checks as data
from rdco_assets.workflows.holdout import asset_checks as holdout
from rdco_assets.workflows.research import asset_checks as research
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading import asset_checks as trading


@dataclass(frozen=True)
class Check:
    """It has the name and the description of `find`, which takes the workspace, or with `ledger` its state."""

    table: Table
    find: Callable[[Any], list[str]]
    blocking: bool = False
    ledger: bool = False

    @property
    def name(self) -> str:
        return self.find.__name__

    def faults(self, state: WorkspaceState) -> list[str]:
        return self.find(state if self.ledger else state.workspace)


CHECKS = [
    Check(tables.LANDED_BARS, holdout.ledger_integrity, blocking=True),
    Check(tables.LANDED_BARS, data.fetch_succeeded),
    Check(tables.BARS, data.data_quality),
    Check(tables.BARS, data.vendors_agree),
    Check(tables.BARS, data.index_coverage),
    Check(tables.FEATURES, data.wall, blocking=True, ledger=True),
    Check(tables.LEAKAGE_AUDIT, research.leakage),
    Check(tables.TRIALS, research.strategy_contract),
    Check(tables.TRIALS, research.strategies_swept),
    Check(tables.SWEEP_RESULTS, research.lookahead, ledger=True),
    Check(tables.SWEEP_RESULTS, research.strategies_run, ledger=True),
    Check(tables.SURVIVORS, research.few_survivors),
    Check(tables.GATE_RESULTS, research.plausible_results, ledger=True),
    Check(tables.HOLDOUT_VERDICTS, holdout.budget, blocking=True, ledger=True),
    Check(tables.HOLDOUT_VERDICTS, holdout.reseal_calendar, ledger=True),
    Check(tables.HOLDOUT_VERDICTS, holdout.exceptions_signed_off, ledger=True),
    Check(tables.HOLDOUT_VERDICTS, holdout.access_log_complete, ledger=True),
    Check(trading_tables.BROKER_STATE, trading.reconciliation),
    Check(trading_tables.TARGET_POSITIONS, trading.fresh_data),
    Check(trading_tables.TARGET_POSITIONS, trading.risk_caps, blocking=True),
    Check(trading_tables.TARGET_POSITIONS, trading.kill_switch),
    Check(trading_tables.ORDERS, trading.broker_reachable),
    Check(trading_tables.ORDERS, trading.orders_accepted),
    Check(trading_tables.DRIFT, trading.within_bands, ledger=True),
    Check(trading_tables.DRIFT, trading.signals_match, ledger=True),
]
