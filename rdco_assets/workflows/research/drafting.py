"""`rdco new` and `rdco add`: a strategy's way from a draft to a surface's list. Neither costs a trial."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template

import tomlkit

from rdco_assets.core.errors import RefusedError, StrategyError
from rdco_assets.core.text import decode
from rdco_assets.core.words import listed, suggestion
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.storage.files import write_whole
from rdco_assets.strategy.class_source import class_source
from rdco_assets.strategy.limits import Limits
from rdco_assets.strategy.plugin import Plugin, load
from rdco_assets.strategy.source import read_source
from rdco_assets.strategy.worker.process import TRAIN_WORKER
from rdco_assets.workflows.research.strategy_files import file_name
from rdco_assets.workflows.starter_files import TEMPLATES
from rdco_assets.workspace import CONFIG_NAME, Workspace, parse_config

FROM_NOTEBOOK = "# Written by `api.add`, which replaces it when the class is added again.\n"


@dataclass(frozen=True)
class Added:
    """`trials` is what its whole grid costs on the surface."""

    name: str
    path: Path
    surface: str
    trials: int


def new_strategy(workspace: Workspace, name: str, prior: str) -> Path:
    """A draft. With an empty prior it is refused until its author has written one."""
    path = draft_path(workspace, name)
    template = Template((TEMPLATES / "strategy.txt").read_text(encoding="utf-8"))
    quoted = json.dumps(prior, ensure_ascii=False)
    write_draft(path, template.substitute(name=path.stem, class_name=class_name(path.stem), prior=quoted))
    return path


def draft_path(workspace: Workspace, name: str) -> Path:
    """Where a new strategy of this name goes. Refuses a name that is unfit or taken."""
    name = name.removesuffix(".py")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name):
        raise RefusedError(f"{name!r} cannot name a strategy. Use up to 60 letters, digits, _ and -, a letter first.")
    path = workspace.root / file_name(name)
    if path.exists():
        raise RefusedError(f"{file_name(name)} already exists. Edit it, or choose another name.")
    return path


def class_name(name: str) -> str:
    return re.sub(r"[_-]", "", name.title()) + "Rule"


def write_draft(path: Path, source: str) -> None:
    path.parent.mkdir(exist_ok=True)
    write_whole(path, source.encode(errors="replace"))


def add_strategy(workspace: Workspace, strategy: type | str | Path, surface: str | None) -> Added:
    """List a strategy on a surface. A class, or a file from elsewhere, is first written to `strategies/`."""
    surface = workspace.config.surface_name(surface)
    origin = strategy if isinstance(strategy, type) else find_file(workspace, strategy)
    plugin = load_draft(origin, workspace.config.sweep)
    if plugin.thesis:
        raise RefusedError(f"{plugin.name} is a thesis, and is not swept. Use `rdco thesis validate`.")
    stem = _stem(origin, plugin)
    path = workspace.root / file_name(stem)
    with workspace.lock():
        present = read_source(path) if path.exists() else ""
        if present != plugin.source:
            if present and not (isinstance(origin, type) and present.startswith(FROM_NOTEBOOK)):
                raise RefusedError(f"{file_name(stem)} exists, with other code. Use another name, or delete it.")
            workspace.strategies_folder.mkdir(exist_ok=True)
            write_whole(path, origin.read_bytes() if isinstance(origin, Path) else plugin.source.encode())
        _list_on(workspace.root / CONFIG_NAME, surface, stem)
    return Added(plugin.name, path, surface, trials_on(plugin, workspace.config.surfaces[surface]))


def trials_on(plugin: Plugin, surface: SurfaceSettings) -> int:
    """What a strategy's whole grid costs on a surface."""
    return plugin.size * len(plugin.horizons_on(surface.horizons))


def workspace_of(origin: type | Path) -> Workspace | None:
    """The workspace that holds a file; or for a class, the current one."""
    if not isinstance(origin, Path):
        return Workspace.find()
    folders = (origin.parent.resolve() / origin.name).parents
    return next((Workspace.open(folder) for folder in folders if (folder / CONFIG_NAME).is_file()), None)


def listing_surfaces(workspace: Workspace, origin: type | Path, plugin: Plugin) -> dict[str, SurfaceSettings]:
    path = origin if isinstance(origin, Path) else workspace.root / file_name(_stem(origin, plugin))
    return {
        name: surface
        for name, surface in workspace.config.surfaces.items()
        if any((workspace.root / file_name(entry)).resolve() == path.resolve() for entry in surface.strategies)
    }


def load_draft(origin: type | Path, limits: Limits) -> Plugin:
    TRAIN_WORKER.prepare()
    with named(origin):
        if isinstance(origin, Path):
            plugin = load(read_source(origin), limits)
        else:
            plugin = load(FROM_NOTEBOOK + class_source(origin), limits)
            _require_same(origin, plugin)
        plugin.horizons_on(())  # Loading alone does not check them.
        return plugin


@contextmanager
def named(origin: type | Path) -> Iterator[None]:
    """Puts the file's or the class's name before a strategy's fault."""
    try:
        yield
    except StrategyError as error:
        raise type(error)(f"{origin if isinstance(origin, Path) else origin.__name__}: {error}") from error


def find_file(workspace: Workspace, typed: str | Path) -> Path:
    """A path, or the name of a file in `strategies/`."""
    for path in (Path(typed), workspace.root / typed, workspace.root / file_name(str(typed))):
        if path.is_file():
            return path
    known = sorted(path.stem for path in workspace.strategies_folder.glob("*.py"))
    hint = suggestion(Path(typed).stem, known) or f" In strategies/ there are {listed(known) or 'none'}."
    raise RefusedError(f"There is no strategy file {str(typed)!r}.{hint}")


def _stem(origin: type | Path, plugin: Plugin) -> str:
    """The name that a strategy is listed under."""
    return origin.stem if isinstance(origin, Path) else re.sub(r"[^\w-]+", "_", plugin.name)


def _require_same(strategy: type, plugin: Plugin) -> None:
    """The source is what is swept, and it knows nothing of what a later cell has assigned to the class."""
    space = getattr(strategy, "param_space", {})
    grid = {
        name: tuple(dict.fromkeys(values)) if isinstance(values, Collection) else plugin.grid.get(name)
        for name, values in space.items()
    }
    if grid != plugin.grid or getattr(strategy, "metadata", None) != plugin.metadata:
        raise StrategyError(
            "Its `param_space` or `metadata` is no longer what its definition gives. Edit the class, and run its "
            "cell again."
        )


def _list_on(path: Path, surface: str, stem: str) -> None:
    """The file keeps its comments and layout."""
    content = path.read_bytes()
    settings = parse_config(content).surfaces[surface]
    if file_name(stem) not in map(file_name, settings.strategies):
        document = tomlkit.parse(decode(content))
        document["surfaces"][surface].setdefault("strategies", list(settings.strategies)).append(stem)
        write_whole(path, tomlkit.dumps(document).encode())
