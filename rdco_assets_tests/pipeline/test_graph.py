import base64
import sys

import dagster as dg
import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.pipeline.checks import CHECKS
from rdco_assets.pipeline.graph import build_definitions
from rdco_assets.storage.tables import TABLES
from rdco_assets.workflows.lineage.dependencies import DEPENDENCIES, TABLE_OF
from rdco_assets_tests import direct

pytestmark = pytest.mark.slow

INPUTS = {"strategy_files", "sweep_settings", "audit_settings", "gate_policy", "trading_settings"}


def ancestors(specs, name):
    parents = {dep.asset_key.path[0] for dep in specs[name].deps}
    return parents.union(*(ancestors(specs, parent) for parent in parents))


def test_the_lineage_and_that_each_asset_is_versioned_and_described():
    specs = {spec.key.path[0]: spec for spec in build_definitions().resolve_all_asset_specs()}
    data = {"landed_bars", "holdout_blocks", "train"}
    assert ancestors(specs, "leakage_audit") == data | {"audit_settings"}
    assert ancestors(specs, "trials") == data | {"bars", "features", "sweep_plan", "strategy_files", "sweep_settings"}
    assert set(specs) - ancestors(specs, "orders") == {"orders", "fills", "attribution", "drift"} | {
        "leakage_audit",
        "audit_settings",
    }
    assert all(spec.description and spec.code_version for spec in specs.values())
    assert all(column.description for table in TABLES for column in table.columns)
    assert all(spec.description for check in CHECKS for spec in check.check_specs)


@pytest.mark.parametrize("name", ["dsr_gate", "fills"])
def test_a_table_that_is_written_with_others_is_not_offered_alone(sealed, name):
    job = build_definitions(sealed.root).resolve_implicit_global_asset_job_def()
    with pytest.raises(dg.DagsterInvalidSubsetError):
        job.execute_in_process(asset_selection=[dg.AssetKey(name)])


def test_one_selected_table_is_written_alone_and_a_breach_of_the_wall_stops_a_later_run(sealed):
    job = build_definitions(sealed.root).resolve_implicit_global_asset_job_def()
    assert job.execute_in_process(asset_selection=[dg.AssetKey("features")]).success
    assert sealed.sql("SELECT (SELECT count(*) FROM bars), count(*) > 0 FROM features") == [(0, True)]
    direct.tamper(sealed, "INSERT INTO features (date) VALUES ('2020-01-02')")
    with pytest.raises(RefusedError, match=r"wall is breached\. `features` has 1 row after"):
        job.execute_in_process(asset_selection=[dg.AssetKey("trials")])
    assert sealed.state.book.n == 0
    assert not hasattr(sys, "tracebacklimit")


def test_materializing_everything_succeeds_and_leaves_the_blocks_alone(sealed):
    blocks = sealed.sql("FROM holdout_blocks"), sealed.sql("FROM access_log")
    result = build_definitions(sealed.root).resolve_implicit_global_asset_job_def().execute_in_process()
    done = {
        event.asset_key.path[0]: event.materialization.metadata for event in result.get_asset_materialization_events()
    }
    assert set(done) == set(DEPENDENCIES) - INPUTS - {"holdout_blocks"}
    assert all(next(iter(metadata)) == "summary" for metadata in done.values())
    for name in done.keys() & TABLE_OF.keys():
        assert [(done[name]["dagster/row_count"].value,)] == sealed.sql(f"SELECT count(*) FROM {name}")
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
