"""Finds a thesis by file, name or id, and says how it stands. Nothing here reads a price or costs a trial."""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from rdco_assets.core.errors import RefusedError, StrategyError
from rdco_assets.core.trial import Candidate
from rdco_assets.core.words import suggestion
from rdco_assets.data.calendar import NEW_YORK
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.holdout.ledger.anchor_records import as_dated
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import SHORTEST_ID, StrategyRegistered, TrialBook
from rdco_assets.storage.files import write_whole
from rdco_assets.strategy.plugin import load
from rdco_assets.strategy.source import read_source
from rdco_assets.strategy.thesis import Standing, Thesis
from rdco_assets.workflows.research.strategy_files import file_name, registration
from rdco_assets.workflows.starter_files import template
from rdco_assets.workspace import Workspace

EXAMPLE_FILES = ("strategies/memory_cycle.py", "strategies/memory_cycle.csv")


@dataclass(frozen=True)
class FrozenThesis:
    """A thesis as the ledger has it, or would, and the candidate that it is under today's engine settings."""

    strategy: StrategyRegistered
    thesis: Thesis
    candidate: Candidate

    @classmethod
    def of(cls, strategy: StrategyRegistered, engine: EngineSettings) -> "FrozenThesis":
        thesis = load(strategy.source).require_thesis()
        return cls(
            strategy, thesis, Candidate(thesis.name, strategy.code_id, {}, thesis.symbols, "daily", engine.model_dump())
        )


def unrecorded(book: TrialBook, found: FrozenThesis) -> list[StrategyRegistered]:
    return [] if found.strategy.code_id in book.strategies else [found.strategy]


def find(workspace: Workspace, book: TrialBook, typed: str) -> FrozenThesis:
    """By file, name or id. A name means its file as it is now, or the newest frozen copy if no file has that name."""
    frozen = registered(book, workspace.config.engine)
    named = [version for version in frozen if version.strategy.name == typed]
    paths = [workspace.root / frozen.strategy.file for frozen in named[-1:]]
    paths += [Path(typed), workspace.root / typed, workspace.root / file_name(typed)]
    if path := next((path for path in paths if _is_source(path)), None):
        written = _from_file(workspace, book, path)
        return named[-1] if named and written.thesis.name != typed else written
    key = typed.strip().lower()
    tried = {trial_id: trial.candidate for trial_id, trial in book.trials.items()}
    ids = tried | {cell.id: cell for cell in (*tried.values(), *(version.candidate for version in frozen))}
    codes = {candidate.code_id for name, candidate in ids.items() if len(key) >= SHORTEST_ID and name.startswith(key)}
    if meant := named[-1:] or [version for version in frozen if codes == {version.strategy.code_id}]:
        return meant[0]
    known = {old.strategy.name for old in frozen} | {path.stem for path in workspace.strategies_folder.glob("*.py")}
    hint = suggestion(typed, known) or " Name its file, or start from `rdco thesis example`."
    raise RefusedError(f"No thesis is called {typed!r}.{hint}")


def registered(book: TrialBook, engine: EngineSettings) -> list[FrozenThesis]:
    """Every frozen version of every thesis, oldest first."""
    return [FrozenThesis.of(row, engine) for row in book.strategies.values() if row.is_thesis]


def today() -> date:
    """In New York, so that a record made on one date is always made before the next date's open."""
    return datetime.now(NEW_YORK).date()


def present(holdout: HoldoutState) -> date:
    """The date that a new record gets, and through which records count. It need not be a session."""
    return holdout.pin or today()


def standing(book: TrialBook, holdout: HoldoutState, code_id: str, day: date | None = None) -> Standing:
    """A registered thesis at the close of `day`, or at present, by every record so far that is dated by then."""
    if code_id not in book.strategies:
        raise RefusedError(f"No thesis is registered with the code {code_id}. Name the thesis's file instead.")
    thesis = load(book.strategies[code_id].source).require_thesis()
    return thesis.standing(as_dated(holdout.records_of(thesis.name).values()), day or present(holdout))


def copy_example(workspace: Workspace) -> list[Path]:
    """Put the example and its anchor history in the workspace. Files that are already there are kept."""
    workspace.strategies_folder.mkdir(exist_ok=True)
    for name in EXAMPLE_FILES:
        if not (workspace.root / name).exists():
            write_whole(workspace.root / name, template(name).read_bytes())
    return [workspace.root / name for name in EXAMPLE_FILES]


def _is_source(path: Path) -> bool:
    try:
        return path.suffix == ".py" and path.is_file()
    except OSError:
        return False


def _from_file(workspace: Workspace, book: TrialBook, path: Path) -> FrozenThesis:
    root = workspace.root
    file = path.resolve().relative_to(root).as_posix() if path.resolve().is_relative_to(root) else str(path.resolve())
    try:
        plugin = load(read_source(path))
        plugin.require_thesis()
    except StrategyError as error:
        raise StrategyError(f"{file}: {error}") from error
    if any(strategy.name == plugin.name and not strategy.is_thesis for strategy in book.strategies.values()):
        raise RefusedError(f"{file}: a swept strategy is already called {plugin.name}. Give the thesis another name.")
    return FrozenThesis.of(registration(plugin, file, book), workspace.config.engine)
