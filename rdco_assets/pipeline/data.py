"""From the vault to TRAIN."""

import dagster as dg

from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import Results, materialized, table_spec
from rdco_assets.storage.tables import BARS, FEATURES, LANDED_BARS
from rdco_assets.workflows import train


@dg.multi_asset(specs=[table_spec(LANDED_BARS, "data")])
def landed_bars(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    """`rdco import` keeps the manifest, so this only reports it."""
    yield from materialized(context, workspace.open(), {LANDED_BARS: "symbol"})


@dg.multi_asset(specs=[table_spec(BARS, "data", [LANDED_BARS]), table_spec(FEATURES, "data", [BARS])], can_subset=True)
def train_slice(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    opened = workspace.open()
    train.publish(opened)
    yield from materialized(context, opened, {BARS: "date DESC, symbol", FEATURES: "date DESC"})
