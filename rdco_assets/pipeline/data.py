"""The data assets: `landed_bars`, with the fetch, and TRAIN's `bars` and `features`."""

import dagster as dg
from pydantic import Field

from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import Results, materialized, table_metadata, table_spec
from rdco_assets.storage.tables import BARS, FEATURES, LANDED_BARS
from rdco_assets.workflows.data import fetching, train
from rdco_assets.workflows.trading import daily


class LandingConfig(dg.Config):
    fetch: bool = Field(default=False, description="Download from the configured sources first, as `rdco fetch` does.")
    live: bool = Field(default=False, description="Download what trading needs first, as `rdco daily` does.")
    if_due: bool = Field(default=False, description="Skip the round if it must wait, as `rdco daily --if-due` does.")


@dg.multi_asset(specs=[table_spec(LANDED_BARS, "data", skippable=True)])
def landed_bars(context: dg.AssetExecutionContext, workspace: WorkspaceResource, config: LandingConfig) -> Results:
    """Imports and fetches keep the manifest. Unless told to download, this only reports it and uses no network."""
    opened = workspace.open()
    if config.if_due and (reason := daily.reason_to_skip(opened)):  # It may have been queued behind an earlier try.
        context.log.info(reason)
        return
    outcomes = fetching.fetch(opened, progress=context.log.info) if config.fetch else []
    outcomes += daily.refresh(workspace.read(), context.log.info) if config.live else []
    sources = {outcome.label: dg.MetadataValue.text(outcome.report) for outcome in outcomes}
    metadata = {**table_metadata(opened, LANDED_BARS, "symbol"), **sources}
    if config.if_due and (reason := daily.reason_to_wait(opened, outcomes)):
        context.log.info(reason)
        context.log_event(dg.AssetObservation(LANDED_BARS.name, reason, metadata))
    else:
        yield dg.MaterializeResult(asset_key=LANDED_BARS.name, metadata=metadata)


@dg.multi_asset(specs=[table_spec(BARS, "data", [LANDED_BARS]), table_spec(FEATURES, "data", [BARS])], can_subset=True)
def train_slice(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        train.publish(state, workspace.train(state))
    yield from materialized(context, state.workspace, {BARS: "date DESC, symbol", FEATURES: "date DESC"})


fetch_job = dg.define_asset_job(
    "fetch_job",
    dg.AssetSelection.assets(landed_bars),
    config=dg.RunConfig(ops={landed_bars.op.name: LandingConfig(fetch=True)}),
    description="Brings the configured sources up to date, as `rdco fetch` does.",
)
