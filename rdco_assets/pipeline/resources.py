"""How a run finds its workspace."""

import dagster as dg

from rdco_assets.workspace import Workspace


class WorkspaceResource(dg.ConfigurableResource[None]):
    """The workspace's folder; if unset, `RDCO_WORKSPACE`, else the current folder."""

    root: str | None = None

    def open(self) -> Workspace:
        """`rdco.toml` is read each time, so that an edit needs no reload of the code location."""
        return Workspace.open(self.root)
