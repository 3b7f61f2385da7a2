"""How the steps of a run get their workspace, its state and TRAIN."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import ClassVar

import dagster as dg

from rdco_assets.workflows.data.train import Train, load_train
from rdco_assets.workflows.state import WorkspaceState, locked_state
from rdco_assets.workspace import Workspace


class WorkspaceResource(dg.ConfigurableResource[None]):
    """The workspace's folder; if unset, `RDCO_WORKSPACE`, else the current folder."""

    # Whether a step also reports what it changed of other assets. A command does that once, when it ends.
    reports_each_step: ClassVar[bool] = True

    root: str | None = None

    def open(self) -> Workspace:
        """`rdco.toml` is read each time, so that an edit needs no reload of the code location."""
        return Workspace.open(self.root)

    def read(self) -> WorkspaceState:
        return WorkspaceState.read(self.open())

    def locked(self) -> AbstractContextManager[WorkspaceState]:
        """A step that Dagster launches takes the lock for itself, so it must read for itself too."""
        return locked_state(self.open())

    def train(self, state: WorkspaceState) -> Train:
        return load_train(state)


@dataclass
class HeldWorkspace:
    """Takes the place of `WorkspaceResource` in a command's run, whose steps all work under the command's lock."""

    reports_each_step: ClassVar[bool] = False

    state: WorkspaceState
    loaded: Train | None = None

    def open(self) -> Workspace:
        return self.state.workspace

    def read(self) -> WorkspaceState:
        return self.state

    def locked(self) -> AbstractContextManager[WorkspaceState]:
        return nullcontext(self.state)

    def train(self, state: WorkspaceState) -> Train:
        self.loaded = self.loaded or load_train(state)
        return self.loaded
