"""What each asset's page in the UI says, from the ledger and the tables. It opens no vault and runs no strategy."""

from collections.abc import Callable

from rdco_assets.storage import tables, trading_tables
from rdco_assets.storage.table import Table
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.asset_page import AssetPage
from rdco_assets.workflows.views.asset_pages import answer, data, gates, holdout, profit, research, trading
from rdco_assets.workflows.views.asset_pages.sources import Sources

_PAGES: dict[Table, Callable[[Sources], AssetPage]] = {
    tables.LANDED_BARS: data.landed_bars,
    tables.BARS: data.bars,
    tables.FEATURES: data.features,
    tables.LEAKAGE_AUDIT: research.leakage_audit,
    tables.TRIALS: research.trials,
    tables.SWEEP_RESULTS: research.sweep_results,
    tables.DSR_GATE: gates.dsr_gate,
    tables.PBO_GATE: gates.pbo_gate,
    tables.CONFIRMATIONS: gates.confirmations,
    tables.GATE_RESULTS: answer.gate_results,
    tables.SURVIVORS: answer.survivors,
    tables.HOLDOUT_BLOCKS: holdout.holdout_blocks,
    tables.HOLDOUT_VERDICTS: holdout.holdout_verdicts,
    trading_tables.DEPLOYMENTS: trading.deployments,
    trading_tables.LIVE_SIGNALS: trading.live_signals,
    trading_tables.BROKER_STATE: trading.broker_state,
    trading_tables.TARGET_POSITIONS: trading.target_positions,
    trading_tables.ORDERS: trading.orders,
    trading_tables.FILLS: profit.fills,
    trading_tables.ATTRIBUTION: profit.attribution,
    trading_tables.DRIFT: profit.drift,
}
_BY_NAME = {table.name: page for table, page in _PAGES.items()}


class AssetPages:
    """The pages of one state of a workspace. What several of them read is kept, so make a new one after a change."""

    def __init__(self, state: WorkspaceState) -> None:
        self._sources = Sources(state)

    def of(self, asset: str) -> AssetPage:
        return _BY_NAME[asset](self._sources)

    def of_block(self, block_id: str) -> AssetPage:
        """One partition of `holdout_blocks`, which may be the block that the next reseal starts."""
        return holdout.one_block(self._sources, block_id)
