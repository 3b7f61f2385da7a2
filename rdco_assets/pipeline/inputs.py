"""The files and settings that the owner edits. No run writes them: commands and a sensor report their changes."""

from rdco_assets.pipeline.specs import asset_spec

INPUTS = [
    asset_spec("strategy_files", "discovery", "The code of the strategy files that each surface lists."),
    asset_spec("sweep_settings", "discovery", "`[engine]`, `[sweep]` and each surface's horizons, of rdco.toml."),
    asset_spec("audit_settings", "audit", "`[audit]`, of rdco.toml."),
    asset_spec("gate_policy", "gates", "What is judged by: the `[gates]` in force, N, the FAILs and theses' data."),
    asset_spec("trading_settings", "trading", "The settings that trading reads, and the theses' anchor records."),
]
