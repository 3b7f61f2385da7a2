import base64

import dagster as dg

from rdco_assets.pipeline.checks import CHECKS
from rdco_assets.pipeline.graph import build_definitions
from rdco_assets.storage.tables import TABLES

LINEAGE = {
    "landed_bars": [],
    "bars": ["landed_bars"],
    "features": ["bars"],
    "leakage_audit": ["bars"],
    "trials": ["features"],
    "sweep_results": ["trials"],
    "dsr_gate": ["sweep_results"],
    "pbo_gate": ["sweep_results"],
    "confirmations": ["dsr_gate", "pbo_gate"],
    "gate_results": ["confirmations"],
    "survivors": ["gate_results"],
    "holdout_blocks": ["landed_bars"],
    "holdout_verdicts": ["holdout_blocks", "survivors"],
    "deployments": ["holdout_verdicts"],
    "live_signals": ["deployments", "landed_bars"],
    "broker_state": ["landed_bars"],
    "target_positions": ["broker_state", "live_signals"],
    "orders": ["target_positions"],
    "fills": ["broker_state"],
    "attribution": ["fills"],
    "drift": ["attribution", "live_signals"],
}


def test_the_lineage_and_that_each_asset_is_a_described_table():
    specs = build_definitions().resolve_all_asset_specs()
    assert {s.key.path[0]: sorted(dep.asset_key.path[0] for dep in s.deps) for s in specs} == LINEAGE
    described = {table.name: table.description for table in TABLES}
    assert all(spec.description == described[spec.key.path[0]] for spec in specs)
    assert {spec.group_name for spec in specs} == {
        "data",
        "audit",
        "discovery",
        "gates",
        "holdout",
        "trading",
        "monitoring",
    }
    assert all(column.description for table in TABLES for column in table.columns)
    assert all(spec.description for check in CHECKS for spec in check.check_specs)


def test_materializing_everything_succeeds_and_leaves_the_blocks_alone(sealed):
    blocks = sealed.sql("FROM holdout_blocks"), sealed.sql("FROM access_log")
    result = build_definitions(sealed.root).resolve_implicit_global_asset_job_def().execute_in_process()
    done = {
        event.asset_key.path[0]: event.materialization.metadata for event in result.get_asset_materialization_events()
    }
    assert set(done) == set(LINEAGE) - {"holdout_blocks"}
    for name, metadata in done.items():
        assert [(metadata["dagster/row_count"].value,)] == sealed.sql(f"SELECT count(*) FROM {name}")
        assert isinstance(metadata["preview"], dg.MarkdownMetadataValue)
    for name, title in {
        "dsr_gate": "IR against luck",
        "gate_results": "The funnel",
        "survivors": "The best survivor",
    }.items():
        png = base64.b64decode(done[name][f"{title} on main"].value.partition("base64,")[2].rstrip(")"))
        assert png.startswith(b"\x89PNG")
    assert (
        f"{len(sealed.status()['survivors'])} of 8 trials survived" in done["gate_results"]["By strategy on main"].value
    )
    checks = {check.check_name: check.passed for check in result.get_asset_check_evaluations()}
    assert (
        checks.items()
        >= dict.fromkeys(["ledger_integrity", "wall", "lookahead", "budget", "data_quality"], True).items()
    )
    assert (sealed.sql("FROM holdout_blocks"), sealed.sql("FROM access_log")) == blocks
