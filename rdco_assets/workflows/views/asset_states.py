"""All that the UI should know of each asset now: its version, what it was computed from, and its page."""

from collections.abc import Collection
from dataclasses import dataclass

from rdco_assets.core.ids import content_id
from rdco_assets.workflows.checks import CHECKS
from rdco_assets.workflows.lineage.dependencies import ALWAYS_CURRENT, DEPENDENCIES, TABLE_OF
from rdco_assets.workflows.lineage.provenance import provenance
from rdco_assets.workflows.lineage.record import Provenance, read_record
from rdco_assets.workflows.lineage.versions import Versions
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.asset_page import AssetPage
from rdco_assets.workflows.views.asset_pages import AssetPages
from rdco_assets.workflows.views.input_pages import input_pages


@dataclass(frozen=True)
class AssetState:
    """`block` is the partition, of `holdout_blocks`. `rows` is None if it has no table."""

    asset: str
    block: str | None
    version: str
    provenance: Provenance
    page: AssetPage
    rows: int | None

    faults: list[str]
    """What its checks find, if that can change while its version does not."""

    @property
    def digest(self) -> str:
        """The UI is told again when this changes."""
        shown = self.page.summary, dict(self.page.facts), self.faults
        return content_id(self.asset, self.block, self.version, self.provenance.model_dump(), shown)


def asset_states(state: WorkspaceState, assets: Collection[str] = DEPENDENCIES.keys()) -> list[AssetState]:
    """Parents come first. An asset that has never been computed is left out, and the block that answers comes last."""
    versions = Versions(state)
    stored = versions.read_all_but_tables({*assets, *(parent for asset in assets for parent in DEPENDENCIES[asset])})
    with state.workspace.warehouse.read() as tables:
        versions.read(stored)
        pages, record = AssetPages(state), read_record(state.workspace)
        inputs, found = input_pages(state, versions, record), []
        for asset in (asset for asset in DEPENDENCIES if asset in assets):
            if (source := provenance(asset, versions, record)) is None:
                continue
            own: dict[str | None, AssetPage]
            if asset == "holdout_blocks":
                blocks = sorted(state.holdout.all_blocks.values(), key=lambda block: block.state == "SEALED")
                own = {block.id: pages.of_block(block.id) for block in blocks}
            else:
                own = {None: inputs[asset]() if asset in inputs else pages.of(asset)}
            rows = tables.count(TABLE_OF[asset]) if asset in TABLE_OF else None
            checks = [c for c in CHECKS if c.table.name == asset and asset in ALWAYS_CURRENT and not c.blocking]
            faults = [fault for check in checks for fault in check.faults(state)]
            found += [AssetState(asset, key, versions[asset], source, page, rows, faults) for key, page in own.items()]
    return found
