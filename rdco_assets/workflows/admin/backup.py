"""`rdco backup` and `restore`: a workspace in one file, key included."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from rdco_assets.core.errors import IntegrityError, RefusedError
from rdco_assets.holdout.ledger.marker import MARKER_NAME, Marker
from rdco_assets.holdout.ledger.rows import Restored
from rdco_assets.storage.files import replacing
from rdco_assets.workflows.admin.ledger_upkeep import verify
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.state import principal
from rdco_assets.workspace import CONFIG_NAME, Workspace

# Besides the tables. Dagster's run history and the readers' snapshot are left out: nothing needs them.
_PARTS = (
    CONFIG_NAME,
    MARKER_NAME,
    ".gitignore",
    "*.yaml",
    "strategies/**/*",
    ".rdco/*",
    "warehouse/alerts.json",
    "warehouse/vault/*",
    "warehouse/recovered/**/*",
)


def back_up(workspace: Workspace, target: Path) -> int:
    """Write a zip of a sound workspace, readable by its owner only, and return the ledger's length."""
    if target.exists():
        raise RefusedError(f"{target} already exists. Choose another name, so that no backup is lost.")
    if target.resolve().is_relative_to(workspace.root):
        raise RefusedError("A backup holds the key, and is no use if it is lost with the workspace. Put it outside.")
    with workspace.lock():
        damage = verify(workspace)
        if damage.faults:
            raise IntegrityError(f"No backup was made. {damage.faults[0]}")
        paths = [path for part in _PARTS for path in sorted(workspace.root.glob(part)) if path.is_file()]
        with replacing(target) as scratch:
            scratch.touch(0o600)
            with zipfile.ZipFile(
                scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
            ) as archive:
                for path in paths:
                    archive.write(path, path.relative_to(workspace.root))
                # The tables go last. A halt may add rows meanwhile, and a checkpoint must never be ahead of them.
                with workspace.warehouse.copied() as copy:
                    for path in sorted(copy.folder.iterdir()):
                        archive.write(path, f"warehouse/{path.name}")
    return len(damage.sound)


def restore(source: Path, folder: Path) -> Workspace:
    """Unpack a backup, verify it, and record the restore. On any fault nothing is left there.

    The folder is new, empty, or a workspace whose ledger is missing, which keeps its own settings and strategies.
    """
    folder = folder.resolve()
    missing = Workspace.open(folder).stores.missing_ledger() if (folder / MARKER_NAME).exists() else None
    if not missing and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise RefusedError(f"{folder} is not empty. Restore into a new folder, so that nothing newer is overwritten.")
    beside = folder / "warehouse" if missing else folder.parent
    beside.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=beside, prefix=".rdco-restore-") as temporary:
        unpacked = _unpack(source, Path(temporary))
        ledger = unpacked.stores.open_ledger()
        if missing and missing.first_row not in (None, Marker.of(ledger.history).first_row):
            raise RefusedError(f"{source} holds another ledger than {MARKER_NAME} records. Restore it in a new folder.")
        ledger.append(Restored(backup=source.name, principal=principal()))
        if missing:
            _move_ledger(unpacked, Workspace.open(folder))
        else:
            folder.mkdir(exist_ok=True)
            # The configuration goes last, since it is what makes the folder a workspace.
            for path in sorted(unpacked.root.iterdir(), key=lambda path: path.name == CONFIG_NAME):
                shutil.move(path, folder)
    restored = Workspace.open(folder)
    announce_events(restored)
    return restored


def _unpack(source: Path, folder: Path) -> Workspace:
    try:
        with zipfile.ZipFile(source) as archive:
            for name in (CONFIG_NAME, "warehouse/rdco.duckdb"):
                archive.getinfo(name)
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
        raise RefusedError(f"{source} is damaged, or is not a file that `rdco backup` wrote.") from error
    unpacked = Workspace.open(folder)
    if unpacked.private_folder.is_dir():
        unpacked.private_folder.chmod(0o700)
        for path in unpacked.private_folder.iterdir():
            path.chmod(0o600)
    if faults := verify(unpacked).faults:
        raise RefusedError(f"{source} does not hold a sound workspace. {faults[0]}")
    return unpacked


def _move_ledger(unpacked: Workspace, target: Workspace) -> None:
    """Moves in the files that git does not keep."""
    with target.lock(), target.warehouse.lock():
        if not target.stores.missing_ledger():
            raise RefusedError(f"A ledger was started in {target.root} meanwhile. Restore into a new folder.")
        target.private_folder.mkdir(mode=0o700, exist_ok=True)
        for path in [*unpacked.private_folder.iterdir(), *unpacked.warehouse.folder.rglob("*")]:
            if path.is_file() and path.suffix != ".lock":
                moved = target.root / path.relative_to(unpacked.root)
                moved.parent.mkdir(parents=True, exist_ok=True)
                path.replace(moved)
