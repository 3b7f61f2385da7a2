"""What every step does around its workflow: it takes the lock, notes what it read, and reports its assets."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import nullcontext, suppress

import dagster as dg

from rdco_assets.core.errors import RdcoError
from rdco_assets.pipeline import events
from rdco_assets.pipeline.messages import plain_refusals
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.workflows.lineage.dependencies import ALWAYS_CURRENT, DEPENDENCIES
from rdco_assets.workflows.lineage.provenance import computing
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.asset_states import asset_states

Results = Iterator[dg.MaterializeResult[None]]
Figures = Mapping[str, int | str]


def step(
    context: dg.AssetExecutionContext,
    workspace: WorkspaceResource,
    work: Callable[[WorkspaceState], Figures | None],
    behind: Collection[str] = (),
) -> Results:
    """`work` may return figures of this run alone, and add to `behind` what it left unfinished."""
    with plain_refusals(context.instance, context.run), workspace.locked() as state:
        with computing(state, _selected(context), behind):
            figures = work(state) or {}
        yield from materialized(context, workspace, state, figures)


def materialized(
    context: dg.AssetExecutionContext, workspace: WorkspaceResource, state: WorkspaceState, figures: Figures
) -> Results:
    assets = _selected(context)
    known = events.last_events(context.instance, states := asset_states(state, assets))
    with nullcontext() if all(found.digest in known for found in states) else state.workspace.warehouse.read():
        shown = [events.metadata(found, known.get(found.digest)) for found in states]
    for found, metadata in zip(states, shown, strict=True):
        yield dg.MaterializeResult(
            asset_key=found.asset,
            metadata={**metadata, **figures},
            data_version=dg.DataVersion(found.version),
            tags=events.tags(found),
        )
    if workspace.reports_each_step:
        others = ALWAYS_CURRENT.union(*(DEPENDENCIES[asset] for asset in assets)).difference(assets)
        with suppress(RdcoError):  # It is no fault of this step's, and the sensor tries again.
            events.report_changes(context.instance, state, asset_states(state, others))


def _selected(context: dg.AssetExecutionContext) -> list[str]:
    return [key.path[0] for key in context.selected_asset_keys]
