"""The workspace's own Dagster instance, which `rdco ui` serves."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg
from alembic.config import Config
from alembic.script import ScriptDirectory

from rdco_assets.core.errors import RefusedError, StorageError
from rdco_assets.pipeline.dead_runs import close_dead_runs
from rdco_assets.pipeline.kept_connections import kept_connections
from rdco_assets.storage.files import write_whole
from rdco_assets.workspace import Workspace

_read_migrations = ScriptDirectory.from_config
_migrations: dict[str, ScriptDirectory] = {}


def _migrations_once(config: Config) -> ScriptDirectory:
    """Dagster has Alembic load all its migration scripts for each SQLite file that it opens, to find the last one."""
    location = config.get_main_option("script_location") or ""
    if not location.startswith("dagster:"):
        return _read_migrations(config)
    if location not in _migrations:
        _migrations[location] = _read_migrations(config)
    return _migrations[location]


ScriptDirectory.from_config = staticmethod(_migrations_once)  # type: ignore[method-assign]


def prepare_home(workspace: Workspace) -> None:
    """Give the instance's folder the workspace's `dagster.yaml`, which Dagster reads from there."""
    workspace.dagster_home.mkdir(parents=True, exist_ok=True)
    source, copy = workspace.root / "dagster.yaml", workspace.dagster_home / "dagster.yaml"
    settings = source.read_bytes() if source.exists() else b"telemetry:\n  enabled: false\n"
    if not copy.exists() or copy.read_bytes() != settings:
        write_whole(copy, settings)


def close_earlier_runs(workspace: Workspace) -> None:
    """Before a daemon starts, close what a killed one left running, unless something is at work now."""
    with suppress(RefusedError), workspace.lock(wait=False), open_instance(workspace) as instance:
        close_dead_runs(instance, {})


@contextmanager
def open_instance(workspace: Workspace) -> Iterator[dg.DagsterInstance]:
    prepare_home(workspace)
    try:
        instance = dg.DagsterInstance.from_config(str(workspace.dagster_home))
    except Exception as error:  # Dagster, YAML and SQLite each have errors of their own.
        raise RefusedError(
            f"Dagster cannot start: {' '.join(str(error).split())[:200]} Mend dagster.yaml, or delete "
            f"{workspace.dagster_home}, which holds only the history of runs."
        ) from error
    with kept_connections(instance), instance:
        try:
            yield instance
        except Exception as error:
            if not isinstance(cause := getattr(error, "orig", error), sqlite3.Error):  # SQLAlchemy wraps it.
                raise
            raise StorageError(
                f"Dagster could not record the run ({cause}). Free some disk space, or delete "
                f"{workspace.dagster_home}, which holds only the history of runs."
            ) from error
