"""`rdco ensemble`: averages survivors of different horizons, as one new trial."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.trial import Candidate, Trial
from rdco_assets.core.units import HORIZONS
from rdco_assets.core.words import listed
from rdco_assets.discovery.ensembles import NAME, ensemble_source, weakest
from rdco_assets.discovery.neighbourhood import joint_grid
from rdco_assets.holdout.ledger.trials import StrategyRegistered, TrialBook
from rdco_assets.storage.tables import PLAN_NOTES
from rdco_assets.strategy.loader import load
from rdco_assets.validation.gates.results import GateResult, ranked, stage_name
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.scored_trial import ScoredTrial
from rdco_assets.workflows.data.train import Train, current_trials, load_train
from rdco_assets.workflows.research import judging, planning, sweeping
from rdco_assets.workflows.research.strategy_files import NO_FILE, registration
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Proposal:
    """An ensemble that may not be counted yet. Its `plan` has one new trial, or none if it was tried before."""

    trial: Trial
    constituents: list[GateResult]
    plan: planning.Plan
    ledger_head: str


def propose(workspace: Workspace, typed_ids: Sequence[str] = (), surface: str | None = None) -> Proposal:
    """The ensemble of these survivors, else of the best survivor of each horizon. It changes nothing.

    An ensemble's own id stands for its constituents.
    """
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        train, book = load_train(state), state.book
        state.require_no_reseal_due()
        if surface is not None and surface not in train.surfaces:
            why = train.refused.get(surface) or f"The surfaces are {listed(workspace.config.surfaces)}."
            raise RefusedError(f"The surface {surface!r} has no survivors. {why}")
        current = {name: own for name, own in current_trials(state, train).items() if surface in (None, name)}
        if typed_ids:
            gates, parts = _named(state, train, current, [c for typed in typed_ids for c in _cells(book, typed)])
        else:
            gates, parts = _best(book, [_swept_gates(state, train, name, own) for name, own in current.items() if own])
        parts.sort(key=lambda part: HORIZONS.index(part.trial.candidate.horizon))
        strategy, trial = _ensemble(book, gates, parts)
        plan = planning.Plan(book.n)
        if trial.id not in book.trials:
            grid = joint_grid([(part.trial.candidate, book.grids[part.trial.id]) for part in parts])
            plan.batches.append(planning.Batch(strategy, grid, [trial]))
            plan.price(train, gates.settings)
            _require_survivors(replace(gates, ledger_n=book.n + 1), parts, "would stop, once N counts the ensemble,")
        return Proposal(trial, [_result(gates, part) for part in parts], plan, state.history.head)


def carry_out(workspace: Workspace, proposal: Proposal, tell: Callable[[str], None] = lambda progress: None) -> None:
    """Count the trial, then sweep it and judge everything at the new N. Any run finishes an interrupted one."""
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        state.require_head(proposal.ledger_head)
        state.record()
        with workspace.stores.ledger.transaction() as transaction:
            planning.enter(transaction, proposal.plan)
            transaction.tables.delete(PLAN_NOTES, "subject", [proposal.trial.candidate.id])
        sweeping.sweep(workspace, tell)
        judging.judge(workspace)
        workspace.warehouse.publish_snapshot()


def _cells(book: TrialBook, typed: str) -> tuple[Candidate, ...]:
    trial = book.find(typed)[0]
    if trial.surface == THESIS_SURFACE:
        raise RefusedError(f"{trial.candidate.strategy} is a thesis, and an ensemble takes only swept survivors.")
    return trial.candidate.cells


def _swept_gates(state: WorkspaceState, train: Train, name: str, trials: Sequence[Trial]) -> SurfaceGates:
    gates = judging.surface_gates(state, train, name, trials)
    if any(
        scored.measurement.fault == judging.UNSWEPT and not gates.constituents(scored) for scored in gates.scored_trials
    ):
        raise RefusedError(f"The sweep of {name} is unfinished. Run `rdco run` first.")
    return gates


def _named(
    state: WorkspaceState, train: Train, current: dict[str, list[Trial]], cells: Sequence[Candidate]
) -> tuple[SurfaceGates, list[ScoredTrial]]:
    requested = {cell.id: cell for cell in cells}
    present = {name: {trial.candidate.id for trial in trials} for name, trials in current.items()}
    for cell in requested.values():
        if not any(cell.id in ids for ids in present.values()):
            raise RefusedError(
                f"{cell.label} has no trial on today's TRAIN and settings on {listed(current)}, so it is not a "
                "survivor there. `rdco status` lists those that are."
            )
    name = next((name for name, ids in present.items() if requested.keys() <= ids), None)
    if name is None:
        raise RefusedError("These are on different surfaces, and an ensemble averages horizons on one.")
    gates = _swept_gates(state, train, name, current[name])
    parts = [scored for scored in gates.scored_trials if scored.trial.candidate.id in requested]
    _require_survivors(gates, parts, "stopped")
    [(horizon, most)] = Counter(cell.horizon for cell in requested.values()).most_common(1)
    if len(parts) < 2 or most > 1:
        raise RefusedError(
            "An ensemble takes one survivor for each of two or three horizons, and "
            + (f"{most} of these are {horizon}." if most > 1 else "only one is given.")
        )
    if len(sleeves := sorted({state.book.strategy_of(part.trial).sleeve for part in parts})) > 1:
        raise RefusedError(f"These are in different sleeves ({listed(sleeves)}), and an ensemble is traded in one.")
    return gates, parts


def _best(book: TrialBook, all_gates: Sequence[SurfaceGates]) -> tuple[SurfaceGates, list[ScoredTrial]]:
    """Of the surface and sleeve that have the best survivor, among those with survivors at two horizons."""
    cells = {(gates.surface, scored.trial.id): (gates, scored) for gates in all_gates for scored in gates.scored_trials}
    results = [_result(gates, scored) for gates, scored in cells.values() if not gates.constituents(scored)]
    groups: dict[tuple[SurfaceGates, str], dict[str, ScoredTrial]] = {}
    for result in ranked([result for result in results if result.passed]):
        gates, scored = cells[result.surface, result.trial_id]
        groups.setdefault((gates, book.strategy_of(scored.trial).sleeve), {}).setdefault(result.horizon, scored)
    for (gates, _), best in groups.items():
        if len(best) > 1:
            return gates, list(best.values())
    found = listed(f"{next(iter(best))} {sleeve}s on {gates.surface}" for (gates, sleeve), best in groups.items())
    raise RefusedError(
        "An ensemble needs survivors at two horizons, on one surface and in one sleeve, and "
        + (f"there are only {found}." if found else "there is no survivor. It cannot rescue cells that failed.")
    )


def _result(gates: SurfaceGates, scored: ScoredTrial) -> GateResult:
    return GateResult.of(gates.surface, gates.judge(scored, go_on=False), gates.pbo.get(scored.family))


def _require_survivors(gates: SurfaceGates, parts: Sequence[ScoredTrial], stopped: str) -> None:
    for part in parts:
        if stop := gates.judge(part, go_on=False).stop:
            raise RefusedError(
                f"An ensemble takes only survivors, and {part.trial.candidate.label} {stopped} at "
                f"{stage_name(stop.stage)}. {stop.detail}"
            )


def _ensemble(book: TrialBook, gates: SurfaceGates, parts: Sequence[ScoredTrial]) -> tuple[StrategyRegistered, Trial]:
    """The same constituents are always the same candidate, so its verdict outlives a reseal."""
    cells, surface, first = tuple(part.trial.candidate for part in parts), gates.replays.surface, parts[0].trial
    ids = [cell.id for cell in cells]
    tried = (
        trial.candidate for trial in book.trials.values() if [cell.id for cell in trial.candidate.constituents] == ids
    )
    if candidate := next(tried, None):
        strategy = book.strategies[candidate.code_id]
    else:
        strategy = _registration(book, cells, surface.start - 1)
        candidate = Candidate(NAME, strategy.code_id, {}, cells[0].symbols, "daily", cells[0].engine, cells)
    return strategy, Trial(candidate, gates.surface, first.train_end, surface.data_version(strategy.features))


def _registration(book: TrialBook, cells: Sequence[Candidate], opening_bar: int) -> StrategyRegistered:
    """Its family is the search that it came from: one cell of each of these families, at each of these horizons."""
    frozen = [book.strategies[cell.code_id] for cell in cells]
    plugin = load(
        ensemble_source([(cell, strategy.source) for cell, strategy in zip(cells, frozen, strict=True)], opening_bar)
    )
    inherited = {
        "family": " + ".join(f"{cell.horizon} {strategy.family}" for cell, strategy in zip(cells, frozen, strict=True)),
        "prior_strength": weakest([strategy.prior_strength for strategy in frozen]),
        "mode": "B" if any(strategy.mode == "B" for strategy in frozen) else "A",
    }
    return registration(plugin, NO_FILE, book).model_copy(update=inherited)
