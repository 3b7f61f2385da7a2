"""Works out which trials are new, and puts them in the ledger before any is computed."""

from collections.abc import Collection
from dataclasses import dataclass, field

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.trial import Trial
from rdco_assets.core.words import counted, listed, suggestion
from rdco_assets.discovery.plan import grid_trials, strategy_refusal
from rdco_assets.holdout.ledger.storage import Transaction
from rdco_assets.holdout.ledger.trials import StrategyRegistered, TrialBook, TrialsPlanned
from rdco_assets.holdout.query.eligibility import failures
from rdco_assets.holdout.seal.reseal_calendar import due_reseal
from rdco_assets.storage.tables import PLAN_NOTES, TRIALS
from rdco_assets.strategy.loader import Grid, Plugin
from rdco_assets.validation.gates.dsr import needed_ir
from rdco_assets.validation.gates.results import TrialRow
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.verdict.blacklist import blacklisting
from rdco_assets.workflows.clock import AsOf, move_clock
from rdco_assets.workflows.data.train import Train, check_symbols, load_train, serve
from rdco_assets.workflows.research.clones import without_clones
from rdco_assets.workflows.research.strategy_files import ListedStrategies, file_name, load_listed, registration
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Note:
    """A row of `plan_notes`."""

    subject: str
    is_fault: bool
    detail: str


@dataclass(frozen=True)
class Batch:
    """The new trials of one strategy on one surface."""

    strategy: StrategyRegistered
    grid: Grid
    trials: list[Trial]


@dataclass(frozen=True)
class Cost:
    """What a run does to one strategy on one surface: about the annual IR that Gate 1 needs, before and after."""

    strategy: str
    surface: str
    new_trials: int
    prior_strength: str
    ir_before: float
    ir_after: float


@dataclass
class Plan:
    n_before: int
    batches: list[Batch] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    costs: list[Cost] = field(default_factory=list)

    @property
    def new_trials(self) -> int:
        return sum(len(batch.trials) for batch in self.batches)

    def price(self, train: Train, gates: GateSettings) -> None:
        """Work out `costs`, once every batch is in."""
        self.costs = [_cost(batch, self, train, gates) for batch in self.batches]


def begin_run(workspace: Workspace, as_of: AsOf, only: Collection[str]) -> int:
    """Refuse a run that has a typo or comes out of order before it changes anything; then set its date.

    Returns the ledger's length before the run.
    """
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        state.require_epoch()
        check_symbols(workspace)
        _chosen(load_listed(workspace), only)
        move_clock(state, as_of)
        return len(state.history)


def preview(workspace: Workspace, only: Collection[str] = ()) -> Plan:
    """What a run would add on today's TRAIN. It changes nothing."""
    state = WorkspaceState.of(workspace)
    plan = _plan(state, load_train(state), only)
    if due := due_reseal(state.holdout, state.sessions):
        detail = "It is due, and a run makes it first. If TRAIN then grows, every cell is a new trial."
        plan.notes.append(Note(f"the reseal of {due.on}", True, detail))
    return plan


def register(workspace: Workspace, only: Collection[str] = ()) -> Plan:
    """Count the new trials, and write `trials` and `plan_notes`."""
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        train = load_train(state)
        plan = _plan(state, train, only)
        serve(state, train.feed)
        with workspace.stores.ledger.transaction() as transaction:
            enter(transaction, plan)
            transaction.tables.replace(PLAN_NOTES, plan.notes)
        return plan


def enter(transaction: Transaction, plan: Plan) -> None:
    """Put a plan's strategies and trials in the ledger, and write `trials`."""
    registered, n = {strategy.code_id for strategy in transaction.history.of(StrategyRegistered)}, plan.n_before
    for batch in plan.batches:
        if batch.strategy.code_id not in registered:
            registered.add(batch.strategy.code_id)
            transaction.append(batch.strategy)
        n += len(batch.trials)
        transaction.append(TrialsPlanned.of(batch.trials, batch.grid, n))
    book = TrialBook.of(transaction.history)
    transaction.tables.replace(TRIALS, (TrialRow.of(t, book.strategy_of(t).family) for t in book.trials.values()))


def _plan(state: WorkspaceState, train: Train, only: Collection[str]) -> Plan:
    config, book = state.workspace.config, state.book
    if not train.surfaces:
        reasons = " ".join(f"{name}: {reason}" for name, reason in train.refused.items())
        raise RefusedError(f"No surface can be swept. {reasons}")
    strategies = load_listed(state.workspace)
    chosen = _chosen(strategies, only)
    plan = Plan(book.n)
    plan.notes += [Note(file, True, fault) for file, fault in strategies.broken.items()]
    plan.notes += [Note(f"surface {name}", False, f"Not swept. {reason}") for name, reason in train.refused.items()]
    for file, plugin in strategies.plugins.items():
        frozen = registration(plugin, file, book).prior_strength
        if frozen != plugin.strategy.metadata.prior_strength:
            plan.notes.append(
                Note(file, False, f"Its prior stays {frozen}: the strength is frozen at the first sweep.")
            )
        for name in train.surfaces:
            if file in chosen and file in map(file_name, config.surfaces[name].strategies):
                _add_batch(plan, state, train, name, file, plugin)
    if plan.new_trials > config.sweep.max_new_trials:
        raise _over_cap(f"This run would add {plan.new_trials:,} trials", config.sweep.max_new_trials)
    plan.price(train, state.holdout.policy.gates)
    plan.notes += _outdated_ensembles(plan, book)
    return plan


def _outdated_ensembles(plan: Plan, book: TrialBook) -> list[Note]:
    """Those with a constituent that this run tries again. No run spends a trial on an ensemble."""
    again = {trial.candidate.id for batch in plan.batches for trial in batch.trials}
    ensembles = {trial.candidate.id: trial.candidate for trial in book.trials.values() if trial.candidate.constituents}
    return [
        Note(key, False, f"A run does not sweep {candidate.label} again. `rdco ensemble {key}` does, for one trial.")
        for key, candidate in ensembles.items()
        if any(cell.id in again for cell in candidate.constituents)
    ]


def _cost(batch: Batch, plan: Plan, train: Train, gates: GateSettings) -> Cost:
    surface, prior = batch.trials[0].surface, batch.strategy.prior_strength
    before, after = (
        needed_ir(max(n, gates.min_trials), len(train.surfaces[surface].scored_dates), gates.dsr.of(prior))
        for n in (plan.n_before, plan.n_before + plan.new_trials)
    )
    return Cost(batch.strategy.name, surface, len(batch.trials), prior, before, after)


def _add_batch(plan: Plan, state: WorkspaceState, train: Train, name: str, file: str, plugin: Plugin) -> None:
    config, book, surface = state.workspace.config, state.book, train.surfaces[name]
    subject = f"{file} on {name}"
    if len(surface.tape.symbols) < plugin.strategy.min_symbols:
        plan.notes.append(Note(subject, False, f"Skipped, as it needs {plugin.strategy.min_symbols} symbols or more."))
        return
    if refusal := strategy_refusal(plugin, surface, config.sweep) or _name_refusal(plugin, book):
        plan.notes.append(Note(subject, True, refusal))
        return
    if plugin.size > config.sweep.max_new_trials + len(book.trials):  # Refused without listing a vast grid.
        raise _over_cap(f"The grid of {file} has {plugin.size:,} cells", config.sweep.max_new_trials)

    every = grid_trials(plugin, name, config.surfaces[name], surface, config.engine, train.feed.end)
    new = [trial for trial in every if trial.id not in book.trials]
    failed = failures(state.workspace.stores, state.holdout)
    allowed = [trial for trial in new if not blacklisting(trial.candidate, None, failed, 1.0)]
    allowed = without_clones(state, surface, allowed, failed)
    if barred := len(new) - len(allowed):
        plan.notes.append(
            Note(
                subject,
                False,
                f"{counted(barred, 'cell')} skipped, for being at, next to or a clone of a holdout FAIL.",
            )
        )
    if allowed:
        plan.batches.append(Batch(registration(plugin, file, book), plugin.grid, allowed))


def _name_refusal(plugin: Plugin, book: TrialBook) -> str | None:
    """A thesis's records, its prior and its one query go by its name, so nothing else may take that."""
    if any(
        strategy.name == plugin.name and strategy.sleeve == "conviction-core" for strategy in book.strategies.values()
    ):
        return f"A thesis is already called {plugin.name}. Change `metadata.name`."
    return None


def _chosen(strategies: ListedStrategies, only: Collection[str]) -> set[str]:
    """The files that `--only` means, by file name or by the strategy's own name."""
    files = {
        file.removeprefix("strategies/").removesuffix(".py"): file for file in (*strategies.plugins, *strategies.broken)
    }
    files |= {plugin.name: file for file, plugin in strategies.plugins.items()}
    names = [name.removeprefix("strategies/").removesuffix(".py") for name in only]
    for name in names:
        if name not in files:
            hint = suggestion(name, files) or f" They list {listed(files) or 'none'}."
            raise RefusedError(f"No surface lists a strategy called {name!r}.{hint}")
    return {files[name] for name in names or files}


def _over_cap(size: str, cap: int) -> RefusedError:
    return RefusedError(
        f"{size}, and a run may add at most {cap:,} trials, since each raises the threshold for good. "
        "Use a coarser grid, sweep one strategy with --only, or raise `sweep.max_new_trials`."
    )
