"""Turns an asset's state into a materialization's metadata and tags, and tells Dagster of changes made outside runs."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dagster as dg

from rdco_assets.pipeline.checks import evaluate_again
from rdco_assets.pipeline.messages import as_markdown
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.asset_page import TextTable
from rdco_assets.workflows.views.asset_states import AssetState
from rdco_assets.workspace import Workspace

PARTITIONS_NAME = "holdout_blocks"
DIGEST_TAG = "rdco/digest"
SIGNATURE_TAG = "rdco/signature"


def metadata(found: AssetState, same: dg.AssetMaterialization | None = None) -> dict[str, Any]:
    """The tables and charts of an event that shows the `same` state are not drawn again."""
    if same:
        details = {label: own for label, own in same.metadata.items() if isinstance(own, dg.MarkdownMetadataValue)}
    else:
        details = {label: _markdown(content) for label, content in found.page.details().items()}
    rows = {} if found.rows is None else {"dagster/row_count": found.rows}
    return {"summary": found.page.summary, **found.page.facts, **details, **rows}


def tags(found: AssetState) -> dict[str, str]:
    """Dagster would take the parents' versions from its own last events, which may not yet know of an edit."""
    own = {DIGEST_TAG: found.digest, "dagster/code_version": found.provenance.code}
    own |= {"dagster/data_version": found.version, "dagster/data_version_is_user_provided": "true"}
    return own | {f"dagster/input_data_version/{name}": version for name, version in found.provenance.parents.items()}


def last_events(instance: dg.DagsterInstance, assets: Sequence[AssetState]) -> dict[str, dg.AssetMaterialization]:
    """Dagster's last materialization of each of these assets or blocks, by the digest of what it shows."""
    keys = [dg.AssetKey(found.asset) for found in assets if not found.block]
    records = [own.asset_entry.last_materialization_record for own in instance.get_asset_records(keys)] if keys else []
    for found in (found for found in assets if found.block):
        wanted = dg.AssetRecordsFilter(dg.AssetKey(found.asset), asset_partitions=[str(found.block)])
        records += instance.fetch_materializations(wanted, limit=1).records
    last = (record.asset_materialization for record in records if record)
    return {(event.tags or {}).get(DIGEST_TAG, ""): event for event in last if event}


def report_changes(
    instance: dg.DagsterInstance,
    state: WorkspaceState,
    assets: Sequence[AssetState],
    log: Callable[[dg.AssetMaterialization], None] | None = None,
) -> None:
    """Report each state that is not Dagster's last, with `log` if that is to be part of a run."""
    known = last_events(instance, assets)
    for found in (found for found in assets if found.digest not in known):
        own = tags(found) | {f"dagster/input_event_pointer/{name}": "NULL" for name in found.provenance.parents}
        if found.block:
            instance.add_dynamic_partitions(PARTITIONS_NAME, [found.block])
            own[SIGNATURE_TAG] = state.workspace.stores.sign(found.digest)
        event = dg.AssetMaterialization(found.asset, as_markdown(found.page.summary), metadata(found), found.block, own)
        (log or instance.report_runless_asset_event)(event)
        for evaluation in evaluate_again(state, found.asset):  # The UI shows only checks of the last materialization.
            instance.report_runless_asset_event(evaluation)


def is_signed(workspace: Workspace, event_tags: Mapping[str, str]) -> bool:
    """Whether `report_changes` made an event of `holdout_blocks`."""
    return event_tags.get(SIGNATURE_TAG) == workspace.stores.sign(event_tags.get(DIGEST_TAG, ""))


def _markdown(content: TextTable | bytes) -> dg.MarkdownMetadataValue:
    if isinstance(content, bytes):
        return dg.MetadataValue.md(f"![chart](data:image/png;base64,{b64encode(content).decode()})")
    lines = [list(map(as_markdown, content.columns)), ["---"] * len(content.columns)]
    lines += [list(map(as_markdown, row)) for row in content.rows]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))
