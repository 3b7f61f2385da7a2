"""`rdco init`: a new workspace."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template

from rdco_assets.core.errors import ConfigError
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.storage.files import write_whole
from rdco_assets.workflows.starter_files import BUILT_IN_STRATEGIES, MIN_SYMBOLS, TEMPLATES, template
from rdco_assets.workspace import CONFIG_NAME, Workspace

_IGNORED = ("/.rdco/", "/warehouse/", "/report.html", "/trial-*.html", "/*-judged.html", "/audit-*.html")


def initialise(folder: Path, benchmark: str, symbols: Sequence[str], universe: str | None = None) -> Workspace:
    """A workspace with one surface: this index, else these symbols, else the benchmark."""
    members = () if universe else tuple(normal_symbol(symbol) for symbol in symbols or [benchmark])
    surface = SurfaceSettings(symbols=members, universe=universe or None)
    return create(folder, config_text(benchmark, {"main": surface}))


def create(folder: Path, config: str) -> Workspace:
    """Lay out a workspace. Files that are already there are kept."""
    if (folder / CONFIG_NAME).exists():
        raise ConfigError(
            f"{folder.resolve()} is already a workspace. Edit its {CONFIG_NAME}, or choose another folder."
        )
    if folder.is_file():
        raise ConfigError(f"{folder} is a file. Name a folder.")
    (folder / "strategies").mkdir(parents=True, exist_ok=True)
    for name in ("dagster.yaml", "workspace.yaml", *(f"strategies/{name}.py" for name in BUILT_IN_STRATEGIES)):
        if not (folder / name).exists():
            write_whole(folder / name, template(name).read_bytes())
    _ignore_private_files(folder / ".gitignore")
    write_whole(folder / CONFIG_NAME, config.encode())
    workspace = Workspace.open(folder)
    with workspace.lock():
        workspace.stores.create(workspace.stores.open_ledger())
    return workspace


def config_text(benchmark: str, surfaces: Mapping[str, SurfaceSettings]) -> str:
    """A commented `rdco.toml`, in which each surface lists the built-in strategies that can run on it."""
    sections = [_surface_section(name, surface, is_alone=len(surfaces) == 1) for name, surface in surfaces.items()]
    text = Template((TEMPLATES / CONFIG_NAME).read_text(encoding="utf-8"))
    return text.substitute(benchmark=_toml(normal_symbol(benchmark)), surfaces="\n".join(sections))


def _surface_section(name: str, surface: SurfaceSettings, *, is_alone: bool) -> str:
    needs = {} if surface.universe else {s: least for s, least in MIN_SYMBOLS.items() if len(surface.symbols) < least}
    surface = surface.model_copy(update={"strategies": tuple(s for s in BUILT_IN_STRATEGIES if s not in needs)})
    where = "" if is_alone else f" --surface {name}"
    return (
        f"[surfaces.{name}]\n"
        + "".join(f"{key} = {_toml(value)}\n" for key, value in surface.model_dump(exclude_defaults=True).items())
        + "".join(
            f"# With {least} symbols or more, list one more: `rdco add {s}{where}`.\n" for s, least in needs.items()
        )
        + '# horizons = ["daily", "weekly", "monthly"]\n'
    )


def _toml(value: object) -> str:
    """Strings, booleans and lists of them are spelt alike in JSON and TOML."""
    return json.dumps(value, ensure_ascii=False)


def _ignore_private_files(path: Path) -> None:
    content = path.read_bytes() if path.exists() else b""
    missing = [line.encode() for line in _IGNORED if line.encode() not in content.splitlines()]
    write_whole(path, b"".join(line + b"\n" for line in [*content.splitlines(), *missing]))
