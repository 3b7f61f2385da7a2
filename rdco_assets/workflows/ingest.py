"""`rdco import`: files in, encrypted."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rdco_assets.data.readers import ReadOptions, read_paths
from rdco_assets.data.series import Series
from rdco_assets.holdout.landing import Landing, land
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Import:
    """`inside` are the imported paths that lie in the workspace, where they leave the holdout readable."""

    landings: list[Landing]
    inside: list[Path]


def import_files(
    workspace: Workspace,
    paths: Sequence[Path],
    options: ReadOptions,
    *,
    revise: bool = False,
    same_download: bool = False,
) -> Import:
    """Read every file, then store all of them or none."""
    landings = import_series(workspace, read_paths(paths, options), revise=revise, same_download=same_download)
    return Import(landings, [path for path in paths if path.resolve().is_relative_to(workspace.root)])


def import_series(
    workspace: Workspace, series: Sequence[Series], *, revise: bool = False, same_download: bool = False
) -> list[Landing]:
    with workspace.lock():
        workspace.stores.create()
        landings = land(workspace.stores, series, revise=revise, same_download=same_download)
        workspace.warehouse.publish_snapshot()
        return landings
