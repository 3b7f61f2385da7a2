"""`rdco backup` and `restore`: a workspace in one file, key included."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from rdco_assets.core.errors import IntegrityError, RefusedError
from rdco_assets.holdout.ledger.rows import Restored
from rdco_assets.storage.files import replacing
from rdco_assets.workflows.admin.ledger_upkeep import verify
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.state import principal
from rdco_assets.workspace import CONFIG_NAME, Workspace

# Dagster's run history and the readers' snapshot are left out: nothing depends on them.
_PARTS = (
    CONFIG_NAME,
    ".gitignore",
    "*.yaml",
    "strategies/**/*",
    ".rdco/*",
    "warehouse/rdco.duckdb",
    "warehouse/rdco.duckdb.wal",  # It remains if there was no room to fold it in.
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
    with workspace.lock(), workspace.warehouse.lock():
        damage = verify(workspace)
        if damage.faults:
            raise IntegrityError(f"No backup was made. {damage.faults[0]}")
        workspace.warehouse.publish_snapshot()  # Which also folds any write-ahead log into the file.
        paths = [path for part in _PARTS for path in sorted(workspace.root.glob(part)) if path.is_file()]
        with replacing(target) as scratch:
            scratch.touch(0o600)
            with zipfile.ZipFile(
                scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
            ) as archive:
                for path in paths:
                    archive.write(path, path.relative_to(workspace.root))
    return len(damage.sound)


def restore(source: Path, folder: Path) -> Workspace:
    """Unpack a backup into a new folder, verify it, and record the restore. On any fault nothing is left there."""
    folder = folder.resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise RefusedError(f"{folder} is not empty. Restore into a new folder, so that nothing newer is overwritten.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".rdco-restore-") as temporary:
        scratch = Path(temporary)
        try:
            with zipfile.ZipFile(source) as archive:
                for name in (CONFIG_NAME, "warehouse/rdco.duckdb"):
                    archive.getinfo(name)
                archive.extractall(scratch)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
            raise RefusedError(f"{source} is damaged, or is not a file that `rdco backup` wrote.") from error
        unpacked = Workspace.open(scratch)
        if unpacked.private_folder.is_dir():
            unpacked.private_folder.chmod(0o700)
            for path in unpacked.private_folder.iterdir():
                path.chmod(0o600)
        if faults := verify(unpacked).faults:
            raise RefusedError(f"{source} does not hold a sound workspace. {faults[0]}")
        unpacked.stores.open_ledger().append(Restored(backup=source.name, principal=principal()))
        folder.mkdir(exist_ok=True)
        # The configuration goes last, since it is what makes the folder a workspace.
        for path in sorted(scratch.iterdir(), key=lambda path: path.name == CONFIG_NAME):
            shutil.move(path, folder)
    restored = Workspace.open(folder)
    announce_events(restored)
    return restored
