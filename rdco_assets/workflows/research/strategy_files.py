"""Loads the strategy files that surfaces list, and compares them with their registered copies."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from rdco_assets.core.errors import ConfigError, RefusedError, StrategyError
from rdco_assets.core.ids import content_id
from rdco_assets.core.words import listed, suggestion
from rdco_assets.holdout.ledger.trials import StrategyRegistered, TrialBook
from rdco_assets.strategy.code_id import file_id
from rdco_assets.strategy.plugin import Plugin, load
from rdco_assets.strategy.source import parse, read_source
from rdco_assets.workflows.research.own_modules import own_modules
from rdco_assets.workspace import Workspace

# An ensemble's source is written by rdco, and is kept in the ledger alone.
NO_FILE = ""


@dataclass(frozen=True)
class ListedStrategies:
    """By file name: the strategies that load, and what is wrong with each of the others."""

    plugins: Mapping[str, Plugin]
    broken: Mapping[str, str]

    def chosen(self, only: Collection[str]) -> set[str]:
        """The files that `--only` means, by file name or by the strategy's own name."""
        files = {file.removeprefix("strategies/").removesuffix(".py"): file for file in (*self.plugins, *self.broken)}
        files |= {plugin.name: file for file, plugin in self.plugins.items()}
        names = [name.removeprefix("strategies/").removesuffix(".py") for name in only]
        for name in names:
            if name not in files:
                hint = suggestion(name, files) or f" They list {listed(files) or 'none'}."
                raise RefusedError(f"No surface lists a strategy called {name!r}.{hint}")
        return {files[name] for name in names or files}


def file_name(listed_name: str) -> str:
    """The file, within the workspace, that an entry of a surface's `strategies` means."""
    return f"strategies/{listed_name.removesuffix('.py')}.py"


def listed_files(workspace: Workspace) -> dict[str, Path]:
    """Every listed file. One that does not exist is a typo in `rdco.toml`, not a broken strategy."""
    files = {}
    for surface, settings in workspace.config.surfaces.items():
        for name in settings.strategies:
            files[file_name(name)] = path = workspace.root / file_name(name)
            if not path.is_file():
                known = (path.stem for path in workspace.strategies_folder.glob("*.py"))
                raise ConfigError(
                    f"rdco.toml: `surfaces.{surface}` lists {name!r}, but there is no {file_name(name)}."
                    + (suggestion(name, known) or " Add the file, or take the name off the list.")
                )
    return files


def load_listed(workspace: Workspace) -> ListedStrategies:
    plugins: dict[str, Plugin] = {}
    broken = {}
    for file, path in listed_files(workspace).items():
        try:
            plugin = load(read_source(path), workspace.config.sweep)
            if twin := next((other for other, loaded in plugins.items() if loaded.name == plugin.name), None):
                raise StrategyError(f"Its `metadata.name`, {plugin.name!r}, is already used by {twin}. Rename it.")
            plugins[file] = plugin
        except StrategyError as error:
            broken[file] = str(error)
    return ListedStrategies(plugins, broken)


def registration(plugin: Plugin, file: str, book: TrialBook) -> StrategyRegistered:
    """The strategy as the ledger has it, or would. Its prior keeps the strength that its name was first swept with."""
    if plugin.code_id in book.strategies:
        return book.strategies[plugin.code_id]
    metadata = plugin.metadata
    earlier = (strategy.prior_strength for strategy in _written(book) if strategy.name == plugin.name)
    return StrategyRegistered(
        code_id=plugin.code_id,
        name=plugin.name,
        file=file,
        family=metadata.family,
        version=str(metadata.version),
        sleeve=metadata.sleeve,
        mode=plugin.mode,
        exit_class=plugin.exit_class,
        economic_prior=metadata.economic_prior,
        prior_strength=next(earlier, metadata.prior_strength),
        features=plugin.features,
        source=plugin.source,
    )


def edited_files(workspace: Workspace, book: TrialBook) -> list[str]:
    """Files that were swept, and whose code is now different or gone. Queries still run the registered copy."""
    files = dict.fromkeys(strategy.file for strategy in _written(book))
    return [file for file in files if present_code_id(workspace.root / file) not in book.strategies]


def replaced_code(workspace: Workspace, book: TrialBook) -> set[str]:
    """The registered code whose file now holds another version that is registered too."""
    present = {file: present_code_id(workspace.root / file) for file in {row.file for row in _written(book)}}
    return {row.code_id for row in _written(book) if present[row.file] in book.strategies.keys() - {row.code_id}}


def unlisted_code(workspace: Workspace, surface: str, book: TrialBook) -> set[str]:
    """The registered code that a surface lists neither under its own file name nor under a new one."""
    files = set(map(file_name, workspace.config.surfaces[surface].strategies))
    present = {present_code_id(workspace.root / file) for file in files}
    return {row.code_id for row in _written(book) if row.file not in files and row.code_id not in present}


def present_code_id(path: Path) -> str | None:
    """The id of a file's code as it is now, without running it. None if it cannot be read."""
    try:
        return parse(read_source(path)).code_id
    except StrategyError:
        return None


def present_file_id(path: Path) -> str:
    """The id of its code with its grid, its prior and the owner's modules that it imports; or why it cannot be read."""
    try:
        tree = parse(read_source(path)).tree
    except StrategyError as error:
        return str(error)
    return content_id(file_id(tree), [file.stat().st_mtime_ns for file in own_modules(tree)])


def imports_own_modules(workspace: Workspace, book: TrialBook) -> bool:
    """Whether a listed or registered strategy may depend on code that can change with no install."""
    sources = [row.source for row in book.strategies.values()]
    sources += [read_source(path) for path in listed_files(workspace).values()]
    return any(own_modules(parse(source).tree) for source in set(sources))


def _written(book: TrialBook) -> list[StrategyRegistered]:
    """The registered strategies that an author wrote."""
    return [strategy for strategy in book.strategies.values() if strategy.file != NO_FILE]
