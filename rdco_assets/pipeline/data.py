"""The data assets: `landed_bars`, with the fetch, and `train`, with its copies `bars` and `features`."""

import dagster as dg
from pydantic import Field

from rdco_assets.core.errors import IntegrityError
from rdco_assets.pipeline.messages import plain_refusals
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.specs import asset_spec
from rdco_assets.pipeline.steps import Results, materialized, step
from rdco_assets.workflows.data.train import publish
from rdco_assets.workflows.lineage.provenance import outdated
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading import daily


class LandingConfig(dg.Config):
    fetch: bool = Field(default=False, description="Download from the configured sources first, as `rdco fetch` does.")
    live: bool = Field(default=False, description="Download what trading needs first, as `rdco daily` does.")
    if_due: bool = Field(default=False, description="Skip the round if it must wait, as `rdco daily --if-due` does.")


@dg.multi_asset(specs=[asset_spec("landed_bars", "data", skippable=True)])
def landed_bars(context: dg.AssetExecutionContext, workspace: WorkspaceResource, config: LandingConfig) -> Results:
    """Imports and fetches keep the manifest. Unless told to download, this only reports it and uses no network."""
    with plain_refusals(context.instance, context.run):
        opened = workspace.open()
        if config.if_due and (reason := daily.reason_to_skip(opened)):  # It may have been queued behind an earlier try.
            context.log.info(reason)
            return
        outcomes = []
        if config.fetch:
            from rdco_assets.workflows.data.fetching.sources import fetch

            outcomes += fetch(opened, progress=context.log.info)
        outcomes += daily.refresh(workspace.read(), context.log.info) if config.live else []
        sources = {outcome.label: outcome.report for outcome in outcomes}
        if config.if_due and (reason := daily.reason_to_wait(opened, outcomes)):
            context.log.info(reason)
            context.log_event(dg.AssetObservation("landed_bars", reason, sources))
            return
        try:
            state = workspace.read()
        except IntegrityError as damage:  # Its check, `ledger_integrity`, stops the run and sends the alert.
            yield dg.MaterializeResult(asset_key="landed_bars", metadata={"summary": str(damage)})
        else:
            yield from materialized(context, workspace, state, sources)


@dg.multi_asset(
    specs=[asset_spec("train", "data", "The bars up to the wall, in the vault. Research reads its data from there.")]
)
def train(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    """It writes nothing. Its version changes only if a value that research may see does."""
    yield from step(context, workspace, lambda state: None)


@dg.multi_asset(specs=[asset_spec(name, "data") for name in ("bars", "features")], can_subset=True)
def train_slice(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    def work(state: WorkspaceState) -> None:
        if assets := list(outdated(state, [key.path[0] for key in context.selected_asset_keys])):
            publish(state, workspace.train(state), assets)

    yield from step(context, workspace, work)


fetch_job = dg.define_asset_job(
    "fetch_job",
    dg.AssetSelection.assets(landed_bars),
    config=dg.RunConfig(ops={landed_bars.op.name: LandingConfig(fetch=True)}),
    description="Brings the configured sources up to date, as `rdco fetch` does.",
)
