"""A workspace: its folder, its validated `rdco.toml`, its stores and its lock."""

import json
import os
import tomllib
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from rdco_assets.core.errors import ConfigError
from rdco_assets.core.ids import content_id
from rdco_assets.core.settings import Settings
from rdco_assets.core.text import decode
from rdco_assets.core.words import listed, marked, suggestion
from rdco_assets.data.settings import DataSettings, SurfaceSettings
from rdco_assets.data.vendors.settings import FetchSettings
from rdco_assets.discovery.settings import DaskSettings, SweepSettings
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.execution.settings import TradingSettings
from rdco_assets.holdout.ledger.marker import MARKER_NAME
from rdco_assets.holdout.ledger.storage import StoredLedger
from rdco_assets.holdout.settings import AccessSettings, HoldoutSettings, Policy
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.holdout.store.vault import Vault
from rdco_assets.monitor.settings import DriftSettings
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.storage.connections import kept_open
from rdco_assets.storage.locks import is_held_elsewhere
from rdco_assets.storage.warehouse import Warehouse
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.leakage.settings import AuditSettings
from rdco_assets.validation.verdict.settings import VerdictSettings

CONFIG_NAME = "rdco.toml"
ROOT_VARIABLE = "RDCO_WORKSPACE"
_TOO_DEEP = "its tables or lists are nested too deeply. No setting needs more than a few levels."


class AlertSettings(Settings):
    """The `[alerts]` section: Apprise addresses."""

    urls: tuple[str, ...] = ()


class Config(Settings):
    data: DataSettings = DataSettings()
    fetch: FetchSettings = FetchSettings()
    engine: EngineSettings = EngineSettings()
    sweep: SweepSettings = SweepSettings()
    cluster: DaskSettings = DaskSettings()
    gates: GateSettings = GateSettings()
    verdict: VerdictSettings = VerdictSettings()
    holdout: HoldoutSettings = HoldoutSettings()
    trading: TradingSettings = TradingSettings()
    sizing: SizingSettings = SizingSettings()
    drift: DriftSettings = DriftSettings()
    audit: AuditSettings = AuditSettings()
    access: AccessSettings = AccessSettings()
    alerts: AlertSettings = AlertSettings()
    surfaces: dict[str, SurfaceSettings] = Field(default_factory=dict)

    @property
    def policy(self) -> Policy:
        return Policy(gates=self.gates, verdict=self.verdict, holdout=self.holdout)

    @property
    def listed_symbols(self) -> list[str]:
        """The symbols that the surfaces name, each once."""
        return list(dict.fromkeys(symbol for surface in self.surfaces.values() for symbol in surface.listed_symbols))

    @property
    def invented_symbols(self) -> set[str]:
        """Those of the synthetic surfaces. They may by chance be real tickers."""
        return {symbol for surface in self.surfaces.values() if surface.synthetic for symbol in surface.symbols}

    @property
    def universes(self) -> set[str]:
        """The indexes that the surfaces follow."""
        return {surface.universe for surface in self.surfaces.values() if surface.universe}

    def is_synthetic(self, surface: str, symbols: Collection[str]) -> bool:
        """Whether a trial's prices are invented. A thesis has no surface here, so its symbols tell."""
        settings = self.surfaces.get(surface)
        return settings.synthetic if settings else not self.invented_symbols.isdisjoint(symbols)

    def surface_title(self, surface: str, symbols: Collection[str] = ()) -> str:
        """Its name, marked if its prices are invented."""
        return marked(surface, self.is_synthetic(surface, symbols))

    def surface_name(self, typed: str | None) -> str:
        """The surface that is meant. None means the only one."""
        if typed is None and len(self.surfaces) == 1:
            return next(iter(self.surfaces))
        if typed is not None and typed in self.surfaces:
            return typed
        problem = "Name the surface." if typed is None else f"There is no surface {typed!r}."
        raise ConfigError(f"{problem} {CONFIG_NAME} has {listed(self.surfaces) or 'none'}.")

    @model_validator(mode="after")
    def _surfaces_differ(self) -> Self:
        first_names: dict[tuple[str, ...], str] = {}
        for name, surface in self.surfaces.items():
            if (twin := first_names.setdefault(surface.members, name)) != name:
                raise ValueError(f"the surfaces {twin} and {name} have the same symbols; merge their strategy lists")
        return self


@dataclass(frozen=True)
class Workspace:
    root: Path
    config: Config

    @classmethod
    def open(cls, root: Path | str | None = None) -> "Workspace":
        """The workspace at `root`, else at `RDCO_WORKSPACE`, else in the current folder."""
        folder = Path(root or os.environ.get(ROOT_VARIABLE) or ".").expanduser().resolve()
        try:
            content = (folder / CONFIG_NAME).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            raise ConfigError(
                f"{folder} is not a workspace: it has no {CONFIG_NAME}. "
                f"Make one with `rdco init DIR`, and then work in that folder or set {ROOT_VARIABLE}."
            ) from None
        return cls(folder, parse_config(content))

    @classmethod
    def find(cls) -> "Workspace | None":
        """The workspace, for a command that can do without one. A folder that was asked for must still be one."""
        return cls.open() if os.environ.get(ROOT_VARIABLE) or Path(CONFIG_NAME).exists() else None

    @property
    def strategies_folder(self) -> Path:
        return self.root / "strategies"

    @property
    def private_folder(self) -> Path:
        """Holds the key and the ledger's checkpoint, apart from the warehouse."""
        return self.root / ".rdco"

    @property
    def warehouse(self) -> Warehouse:
        return Warehouse(self.root / "warehouse")

    @property
    def dagster_home(self) -> Path:
        return self.warehouse.folder / "dagster"

    @property
    def lineage_path(self) -> Path:
        return self.warehouse.folder / "lineage.json"

    @property
    def fetch_record_path(self) -> Path:
        return self.warehouse.folder / "fetch.json"

    def fingerprint(self) -> str:
        """It changes whenever the tables, the settings or a strategy may have. No file is opened."""
        paths = (self.warehouse.path, self.lineage_path, self.fetch_record_path, self.root / CONFIG_NAME)
        files = (*paths, *self.strategies_folder.rglob("*.py"))
        stats = {str(path): path.stat() for path in files if path.exists()}
        return content_id({path: (stat.st_mtime_ns, stat.st_size) for path, stat in stats.items()})

    @property
    def stores(self) -> Stores:
        warehouse, private = self.warehouse, self.private_folder
        vault = Vault(warehouse.folder / "vault", private / "key")
        return Stores(warehouse, StoredLedger(warehouse, private / "anchor.json", self.root / MARKER_NAME), vault)

    @contextmanager
    def lock(self, *, wait: bool = True) -> Iterator[None]:
        """Held by a workflow from its first read to its last write, so that what it decided on is still true."""
        with self.warehouse.lock("workspace", wait=wait), kept_open(self.warehouse.path):
            yield

    def is_in_use(self) -> bool:
        return is_held_elsewhere(self.warehouse.lock_path("workspace"))

    def accounts_lock(self) -> AbstractContextManager[None]:
        """Held, after `lock`, only while an account or the pipeline date is changed. A halt needs no other."""
        return self.warehouse.lock("accounts")

    @contextmanager
    def halt_lock(self) -> Iterator[None]:
        """The accounts' lock, taken so that its holder can see that a halt is waiting."""
        with self.warehouse.lock("halt"), self.accounts_lock():
            yield

    def halt_is_waiting(self) -> bool:
        return is_held_elsewhere(self.warehouse.lock_path("halt"))


def parse_config(content: bytes) -> Config:
    text = decode(content)
    try:
        # By way of JSON, strict validation takes a list for a tuple but not `true` for a number.
        return Config.model_validate_json(json.dumps(tomllib.loads(text), default=str), strict=True)
    except ValidationError as error:
        # A misspelt key can also leave a required one missing; the misspelling is the cause.
        first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        raise ConfigError(f"{CONFIG_NAME}: {_explain(first)}") from None
    except ValueError as error:
        raise ConfigError(f"{CONFIG_NAME} is not valid TOML: {error}.") from None
    except RecursionError:
        raise ConfigError(f"{CONFIG_NAME}: {_TOO_DEEP}") from None


def _explain(error: ErrorDetails) -> str:
    path = [part for part in error["loc"] if isinstance(part, str)]
    key = f"`{'.'.join(path)}`"
    if error["type"] == "extra_forbidden":
        known = list(_section(path[:-1]).model_fields)
        return f"{key} is not a setting." + (suggestion(path[-1], known) or f" The choices are {', '.join(known)}.")
    if error["type"] == "json_invalid":
        return _TOO_DEEP
    if error["type"] == "missing":
        return f"{key} is missing."
    if error["type"] == "value_error":
        return f"{key + ': ' if path else ''}{error['msg'].removeprefix('Value error, ').rstrip('.')}."
    rule = error["msg"].replace("Input", "it").replace("Tuple", "the list").replace(" after validation, not 0", "")
    return f"{key} is {json.dumps(error['input'])}, but {rule}."


def _section(path: list[str]) -> type[BaseModel]:
    if path[:1] == ["surfaces"]:
        return SurfaceSettings
    section: BaseModel = Config()
    for name in path:
        section = getattr(section, name)
    return type(section)
