"""What each asset is computed from."""

from collections.abc import Mapping

from rdco_assets.storage import tables

_JUDGED_BY = ("sweep_plan", "gate_policy")

# Dagster looks only at an asset's own parents to tell if it is stale, so each names all that its step reads.
DEPENDENCIES: Mapping[str, tuple[str, ...]] = {
    "strategy_files": (),
    "sweep_settings": (),
    "audit_settings": (),
    "gate_policy": (),
    "trading_settings": (),
    "landed_bars": (),
    "holdout_blocks": ("landed_bars",),
    "train": ("landed_bars", "holdout_blocks"),
    "bars": ("train",),
    "features": ("train",),
    "leakage_audit": ("train", "audit_settings"),
    "sweep_plan": ("train", "strategy_files", "sweep_settings"),
    "trials": ("sweep_plan", "strategy_files", "sweep_settings", "bars", "features"),
    "sweep_results": ("trials", "sweep_plan"),
    "dsr_gate": ("sweep_results", *_JUDGED_BY),
    "pbo_gate": ("sweep_results", *_JUDGED_BY),
    "confirmations": ("dsr_gate", "pbo_gate", *_JUDGED_BY),
    "gate_results": ("confirmations", *_JUDGED_BY),
    "survivors": ("gate_results", *_JUDGED_BY),
    "holdout_verdicts": ("holdout_blocks", "survivors"),
    "deployments": ("holdout_verdicts",),
    "live_feed": ("landed_bars", "deployments", "trading_settings"),
    "live_signals": ("live_feed",),
    "broker_state": ("live_feed",),
    "fills": ("broker_state", "live_feed"),
    "attribution": ("fills", "live_feed"),
    "target_positions": ("live_signals", "broker_state", "live_feed"),
    "orders": ("target_positions", "broker_state", "live_feed"),
    "drift": ("attribution", "live_signals", "live_feed"),
}

# One transaction writes each of these sets, so its tables cannot disagree.
GATES = ("dsr_gate", "pbo_gate", "confirmations", "gate_results", "survivors")
SETTLEMENT = ("broker_state", "fills", "attribution")

# They follow at once from the ledger, the vault or a file, so they change but are never out of date.
ALWAYS_CURRENT = frozenset(
    {"holdout_blocks", "train", "sweep_plan", "holdout_verdicts", "deployments", "live_feed"}
    | {asset for asset, parents in DEPENDENCIES.items() if not parents}
)

TABLE_OF = {table.name: table for table in tables.TABLES if table.name in DEPENDENCIES}
# What an asset's step writes beside the table of its name.
SIDE_TABLES = {
    "bars": (tables.DATA_QUALITY, tables.COVERAGE, tables.MISSING_MEMBERS),
    "features": (tables.CUSTOM_FEATURES,),
    "trials": (tables.PLAN_NOTES,),
    "sweep_results": (tables.TRIAL_RETURNS,),
    "dsr_gate": (tables.LUCK_DRAWS,),
    "confirmations": (tables.FAMILY_CONFIRMATIONS,),
    "gate_results": (tables.GATE_FINDINGS, tables.BENCHMARK_RETURNS),
}


def written_with(asset: str) -> tuple[str, ...]:
    """The assets that its step writes, itself among them."""
    return next((together for together in (GATES, SETTLEMENT) if asset in together), (asset,))
