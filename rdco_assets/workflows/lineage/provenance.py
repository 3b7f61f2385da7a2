"""Notes which versions an asset was computed from, and tells whether they are still today's."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from rdco_assets.workflows.lineage.dependencies import ALWAYS_CURRENT, DEPENDENCIES, written_with
from rdco_assets.workflows.lineage.hashes import code_version, libraries_version
from rdco_assets.workflows.lineage.record import Provenance, Record, Stamp, editing_record, read_record
from rdco_assets.workflows.lineage.versions import EMPTY, Versions
from rdco_assets.workflows.state import WorkspaceState

UNKNOWN = "unknown"


@contextmanager
def computing(state: WorkspaceState, assets: Collection[str], behind: Collection[str] = ()) -> Iterator[None]:
    """Around a step's work. Its parents are read first, since a file can be edited while it runs.

    By its end, `behind` has any parent that the work did not catch up with, and any asset that it did in part.
    """
    computed = [asset for asset in assets if asset not in ALWAYS_CURRENT]
    read = {parent for asset in computed for parent in DEPENDENCIES[asset]}
    parents = Versions(state).read(read.difference(assets))
    yield
    if computed:
        after = parents | Versions(state).read(computed) | dict.fromkeys(behind, UNKNOWN)
        source, libraries = Provenance(code=code_version(), parents=after), libraries_version()
        with editing_record(state.workspace) as record:
            for asset in computed:
                record.stamps[asset] = Stamp(provenance=source, written=after[asset], libraries=libraries)


def provenance(asset: str, versions: Versions, record: Record) -> Provenance | None:
    """None if it has never been computed. A table with rows and no record was computed from something unknown."""
    present = versions.read(DEPENDENCIES[asset])
    if asset in ALWAYS_CURRENT:
        return Provenance(code=code_version(), parents=present)
    known = record.stamps[asset].provenance if asset in record.stamps else None
    if known is None and versions[asset] == EMPTY:
        return None
    then: Mapping[str, str] = known.parents if known else {}
    parents = {name: now if name in written_with(asset) else then.get(name, UNKNOWN) for name, now in present.items()}
    return Provenance(code=known.code if known else code_version(), parents=parents)


def outdated(state: WorkspaceState, assets: Collection[str]) -> Iterator[str]:
    """Those whose steps have to run again. Each is looked at only when it is asked for."""
    versions, record = Versions(state), read_record(state.workspace)
    return (asset for asset in assets if not _stands(asset, versions, record))


def _stands(asset: str, versions: Versions, record: Record) -> bool:
    """Whether its step would be given the same code, libraries and parents, and its tables are as it left them."""
    stamp = record.stamps.get(asset)
    if stamp is None or (stamp.written, stamp.libraries) != (versions[asset], libraries_version()):
        return False
    present = Provenance(code=code_version(), parents=versions.read(DEPENDENCIES[asset]))
    return provenance(asset, versions, record) == present
