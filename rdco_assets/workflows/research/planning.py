"""Works out which trials are new, and puts them in the ledger before any is computed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.trial import Trial
from rdco_assets.core.words import counted, listed
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.plan import grid_trials, staggered_start, strategy_refusal, symbol_shortage
from rdco_assets.discovery.settings import SweepSettings
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.storage import Transaction
from rdco_assets.holdout.ledger.trials import StrategyRegistered, TrialBook, TrialsPlanned
from rdco_assets.holdout.query.eligibility import failures
from rdco_assets.holdout.seal.reseal_calendar import due_reseal
from rdco_assets.storage.tables import PLAN_NOTES, TRIALS
from rdco_assets.strategy.loader import Grid
from rdco_assets.strategy.null_tests import FAMILY_TESTS
from rdco_assets.strategy.plugin import Plugin
from rdco_assets.validation.gates.results import TrialRow
from rdco_assets.validation.gates.rules import Rule, rule_of
from rdco_assets.validation.stats.search import Draws, Search
from rdco_assets.validation.verdict.blacklist import blacklisting
from rdco_assets.workflows.data.train import Train, load_train
from rdco_assets.workflows.research.clones import without_clones
from rdco_assets.workflows.research.luck_draws import read_draws
from rdco_assets.workflows.research.strategy_files import file_name, load_listed, registration
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

# Starts the detail of a note on sound strategies that get no trial on a surface.
NOT_SWEPT = "Not swept. "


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
    """What a run does to one strategy on one surface: about the annual IR that Gate 1 needs, before and after.

    `ir_after` takes the new trials as independent, so under the joint rule it is an upper bound.
    """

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
    # What to think over before the new trials are spent.
    cautions: list[str] = field(default_factory=list)

    @property
    def new_trials(self) -> int:
        return sum(len(batch.trials) for batch in self.batches)

    def price(self, train: Train, rule: Rule, draws: Draws) -> None:
        """Work out `costs`, once every batch is in."""
        searches = Search(self.n_before, draws), Search(self.n_before + self.new_trials, draws)
        self.costs = [_cost(batch, train, rule, searches) for batch in self.batches]


def preview(state: WorkspaceState, train: Train, only: Collection[str] = ()) -> Plan:
    """What a run would add on today's TRAIN. It changes nothing."""
    plan = _plan(state.workspace, state.holdout, state.book, train, only)
    for name in dict.fromkeys(cost.surface for cost in plan.costs):
        caution = staggered_start(name, state.workspace.config.surfaces[name], train.surfaces[name])
        plan.cautions += [caution] if caution else []
    if due := due_reseal(state.holdout, state.sessions):
        detail = "It is due, and a run makes it first. If TRAIN then grows, every cell is a new trial."
        plan.notes.append(Note(f"the reseal of {due.on}", True, detail))
    return plan


def cost_text(n: int, new_trials: int, run: str = "This run") -> str:
    if not new_trials:
        return "No new trials: the stored ones are judged again."
    return (
        f"{run} adds {counted(new_trials, 'trial')}, taking N from {n:,} to {n + new_trials:,}. N counts every trial "
        "for life, and the higher it is, the more edge over the market (IR) a trial needs to pass."
    )


def register(
    state: WorkspaceState, train: Train, only: Collection[str] = (), announce: Callable[[Plan], None] = lambda _: None
) -> Plan:
    """Count the new trials, once `announce` has been given them, and write `trials` and `plan_notes`."""
    plan = _plan(state.workspace, state.holdout, state.book, train, only)
    if plan.new_trials:
        state.require_no_reseal_due()
    announce(plan)
    state.serve(train.feed)
    with state.ledger.transaction() as transaction:
        enter(transaction, plan)
        transaction.tables.replace(PLAN_NOTES, plan.notes)
    return plan


def enter(transaction: Transaction, plan: Plan) -> None:
    """Put a plan's strategies and trials in the ledger, and write `trials`."""
    registered, n = set(transaction.history.book.strategies), plan.n_before
    for batch in plan.batches:
        if batch.strategy.code_id not in registered:
            registered.add(batch.strategy.code_id)
            transaction.append(batch.strategy)
        n += len(batch.trials)
        transaction.append(TrialsPlanned.of(batch.trials, batch.grid, n))
    book = transaction.history.book
    transaction.tables.replace(TRIALS, (TrialRow.of(t, book.strategy_of(t).family) for t in book.trials.values()))


def _plan(workspace: Workspace, holdout: HoldoutState, book: TrialBook, train: Train, only: Collection[str]) -> Plan:
    train.require_surfaces()
    config, strategies = workspace.config, load_listed(workspace)
    plan, chosen, rule = Plan(book.n), strategies.chosen(only), rule_of(holdout.policy.gates)
    plan.notes += [Note(file, True, fault) for file, fault in strategies.broken.items()]
    plan.notes += [_unswept_surface(name, config.surfaces[name], reason) for name, reason in train.refused.items()]
    for file, plugin in strategies.plugins.items():
        strategy = registration(plugin, file, book)
        if strategy.prior_strength != plugin.metadata.prior_strength:
            detail = f"Its prior stays {strategy.prior_strength}: the strength is frozen at the first sweep."
            plan.notes.append(Note(file, False, detail))
        for name in train.surfaces:
            if file not in map(file_name, config.surfaces[name].strategies):
                continue
            if refusal := _refusal(plugin, name, train.surfaces[name], config.sweep, book) or _untestable(plugin, rule):
                plan.notes.append(Note(f"{file} on {name}", True, refusal))
            elif file in chosen:
                trials, note = _new_trials(workspace, holdout, book, train, name, file, plugin)
                plan.notes += [note] if note else []
                plan.batches += [Batch(strategy, plugin.grid, trials)] if trials else []
    if plan.new_trials > config.sweep.max_new_trials:
        raise _over_cap(f"This run would add {plan.new_trials:,} trials", config.sweep.max_new_trials)
    if plan.batches:
        plan.price(train, rule, read_draws(workspace, book))
    plan.notes += _outdated_ensembles(plan, book)
    return plan


def _unswept_surface(name: str, settings: SurfaceSettings, reason: str) -> Note:
    """It needs mending only if it lists a strategy."""
    files = dict.fromkeys(map(file_name, settings.strategies))
    subject = f"{listed(files, len(files))} on {name}" if files else f"surface {name}"
    return Note(subject, bool(files), f"{NOT_SWEPT}The surface is refused. {reason}")


def _refusal(plugin: Plugin, name: str, surface: Surface, sweep: SweepSettings, book: TrialBook) -> str | None:
    if shortage := symbol_shortage(plugin, name, surface):
        return NOT_SWEPT + shortage
    return strategy_refusal(plugin, surface, sweep) or _name_refusal(plugin, book)


def _new_trials(
    workspace: Workspace, holdout: HoldoutState, book: TrialBook, train: Train, name: str, file: str, plugin: Plugin
) -> tuple[list[Trial], Note | None]:
    """A strategy's new trials on a surface, and why any are left out."""
    config, surface, subject = workspace.config, train.surfaces[name], f"{file} on {name}"
    if plugin.size > config.sweep.max_new_trials + len(book.trials):  # Refused without listing a vast grid.
        raise _over_cap(f"The grid of {file} has {plugin.size:,} cells", config.sweep.max_new_trials)
    every = list(grid_trials(plugin, name, config.surfaces[name], surface, config.engine, train.feed.end))
    new, failed = [trial for trial in every if trial.id not in book.trials], failures(workspace.stores, holdout)
    allowed = [trial for trial in new if not blacklisting(trial.candidate, None, failed, 1.0)]
    allowed = without_clones(workspace, book, surface, allowed, failed, holdout.policy.gates.clone_correlation)
    if not allowed and len(new) == len(every):
        detail = (
            "Every cell is at, next to or a clone of a holdout FAIL. Move its `param_space` away from that, or take "
            f"it off `strategies` under `[surfaces.{name}]` in rdco.toml."
        )
        return [], Note(subject, True, NOT_SWEPT + detail)
    detail = f"{counted(len(new) - len(allowed), 'cell')} skipped, for being at, next to or a clone of a holdout FAIL."
    return allowed, Note(subject, False, detail) if len(allowed) < len(new) else None


def _outdated_ensembles(plan: Plan, book: TrialBook) -> list[Note]:
    """Those with a constituent that this run tries again. No run spends a trial on an ensemble."""
    again = {trial.candidate.id for batch in plan.batches for trial in batch.trials}
    ensembles = {trial.candidate.id: trial.candidate for trial in book.trials.values() if trial.candidate.constituents}
    return [
        Note(key, False, f"A run does not sweep {candidate.label} again. `rdco ensemble {key}` does, for one trial.")
        for key, candidate in ensembles.items()
        if any(cell.id in again for cell in candidate.constituents)
    ]


def _untestable(plugin: Plugin, rule: Rule) -> str | None:
    if plugin.has_null_test or not rule.needs_null_test:
        return None
    return (
        f"The family {plugin.metadata.family!r} has no built-in null test, and this workspace's rule needs one. Choose "
        f"one of {listed(FAMILY_TESTS)}, or write `null_test(self, market)`."
    )


def _cost(batch: Batch, train: Train, rule: Rule, searches: tuple[Search, Search]) -> Cost:
    surface, prior = batch.trials[0].surface, batch.strategy.prior_strength
    bars = len(train.surfaces[surface].scored_dates)
    before, after = (rule.thresholds(search, prior).needed_ir(bars) for search in searches)
    return Cost(batch.strategy.name, surface, len(batch.trials), prior, before, after)


def _name_refusal(plugin: Plugin, book: TrialBook) -> str | None:
    """A thesis's records, its prior and its one query go by its name, so nothing else may take that."""
    if any(strategy.name == plugin.name and strategy.is_thesis for strategy in book.strategies.values()):
        return f"A thesis is already called {plugin.name}. Change `metadata.name`."
    return None


def _over_cap(size: str, cap: int) -> RefusedError:
    return RefusedError(
        f"{size}, and a run may add at most {cap:,} trials, since each raises the threshold for good. "
        "Use a coarser grid, sweep one strategy with --only, or raise `sweep.max_new_trials`."
    )


def dry_run(workspace: Workspace, only: Collection[str] = ()) -> Plan:
    return preview(state := WorkspaceState.read(workspace), load_train(state), only)
