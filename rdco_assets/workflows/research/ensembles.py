"""`rdco ensemble`: averages survivors of different horizons, as one new trial."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.trial import Candidate, Trial
from rdco_assets.core.units import HORIZONS
from rdco_assets.core.words import listed
from rdco_assets.discovery.ensembles import NAME, ensemble_source, weakest
from rdco_assets.discovery.neighbourhood import joint_grid
from rdco_assets.holdout.ledger.trials import StrategyRegistered, TrialBook
from rdco_assets.storage.tables import PLAN_NOTES
from rdco_assets.strategy.plugin import load
from rdco_assets.validation.gates.funnel import ranked
from rdco_assets.validation.gates.results import UNSWEPT, GateResult
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.workflows.data.train import load_train
from rdco_assets.workflows.research import planning
from rdco_assets.workflows.research.judging import SweptTrials
from rdco_assets.workflows.research.names import find_trials
from rdco_assets.workflows.research.strategy_files import NO_FILE, registration
from rdco_assets.workflows.state import WorkspaceState, locked_state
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
    with locked_state(workspace) as state:
        train, book = load_train(state), state.book
        state.require_no_reseal_due()
        if surface is not None and surface not in train.surfaces:
            why = train.refused.get(surface) or f"The surfaces are {listed(workspace.config.surfaces)}."
            raise RefusedError(f"The surface {surface!r} has no survivors. {why}")
        swept = SweptTrials.of(state, replace(train, surfaces={surface: train.surfaces[surface]}) if surface else train)
        if typed_ids:
            gates, parts = _named(swept, {cell.id: cell for typed in typed_ids for cell in _cells(state, typed)})
        else:
            gates, parts = _best(book, list(map(_finished, swept.all_gates())))
        parts.sort(key=lambda part: HORIZONS.index(part.candidate.horizon))
        strategy, trial = _ensemble(book, gates, parts)
        plan = planning.Plan(book.n)
        if trial.id not in book.trials:
            grid = joint_grid([(part.candidate, book.grids[part.trial.id]) for part in parts])
            plan.batches.append(planning.Batch(strategy, grid, [trial]))
            plan.price(train, gates.rule, gates.draws)
            _require_survivors(replace(gates, ledger_n=book.n + 1), parts, "would stop, once N counts the ensemble,")
        return Proposal(
            trial, [gates.result(gates.judge(part, go_on=False)) for part in parts], plan, state.history.head
        )


def count(state: WorkspaceState, proposal: Proposal) -> None:
    state.require_no_reseal_due()
    state.record()
    with state.ledger.transaction() as transaction:
        planning.enter(transaction, proposal.plan)
        transaction.tables.delete(PLAN_NOTES, "subject", [proposal.trial.candidate.id])


def _finished(gates: SurfaceGates) -> SurfaceGates:
    if any(cell.measurement.fault == UNSWEPT and not gates.constituents(cell) for cell in gates.scored_trials):
        raise RefusedError(f"The sweep of {gates.surface} is unfinished. Run `rdco run` first.")
    return gates


def _cells(state: WorkspaceState, typed: str) -> tuple[Candidate, ...]:
    trial = find_trials(state, typed)[0]
    if trial.surface == THESIS_SURFACE:
        raise RefusedError(f"{trial.candidate.strategy} is a thesis, and an ensemble takes only swept survivors.")
    return trial.candidate.cells


def _named(swept: SweptTrials, cells: Mapping[str, Candidate]) -> tuple[SurfaceGates, list[ScoredTrial]]:
    for cell in cells.values():
        if swept.surface_of(cell.id) is None:
            raise RefusedError(
                f"{cell.label} has no trial on today's TRAIN and settings on {listed(swept.by_surface)}, so it is not "
                "a survivor there. `rdco status` lists those that are."
            )
    if (name := swept.surface_of(*cells)) is None:
        raise RefusedError("These are on different surfaces, and an ensemble averages horizons on one.")
    gates = _finished(swept.gates(name))
    parts = [scored for scored in gates.scored_trials if scored.candidate.id in cells]
    _require_survivors(gates, parts, "stopped")
    [(horizon, most)] = Counter(cell.horizon for cell in cells.values()).most_common(1)
    if len(parts) < 2 or most > 1:
        raise RefusedError(
            "An ensemble takes one survivor for each of two or more horizons, and "
            + (f"{most} of these are {horizon}." if most > 1 else "only one is given.")
        )
    if len(sleeves := sorted({swept.book.strategy_of(part.trial).sleeve for part in parts})) > 1:
        raise RefusedError(f"These are in different sleeves ({listed(sleeves)}), and an ensemble is traded in one.")
    return gates, parts


def _best(book: TrialBook, all_gates: Sequence[SurfaceGates]) -> tuple[SurfaceGates, list[ScoredTrial]]:
    """Of the surface and sleeve that have the best survivor, among those with survivors at two horizons."""
    cells = {(gates.surface, cell.trial.id): (gates, cell) for gates in all_gates for cell in gates.scored_trials}
    results = [
        gates.result(gates.judge(cell, go_on=False)) for gates, cell in cells.values() if not gates.constituents(cell)
    ]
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


def _require_survivors(gates: SurfaceGates, parts: Sequence[ScoredTrial], stopped: str) -> None:
    for part in parts:
        if stop := (report := gates.judge(part, go_on=False)).stop:
            raise RefusedError(
                f"An ensemble takes only survivors, and {part.candidate.label} {stopped} at "
                f"{stop.spec.short_name}. {report.reason}"
            )


def _ensemble(book: TrialBook, gates: SurfaceGates, parts: Sequence[ScoredTrial]) -> tuple[StrategyRegistered, Trial]:
    """The same constituents are always the same candidate, so its verdict outlives a reseal."""
    cells, surface, first = tuple(part.candidate for part in parts), gates.replays.surface, parts[0].trial
    ids = [cell.id for cell in cells]
    tried = (old.candidate for old in book.trials.values() if [cell.id for cell in old.candidate.constituents] == ids)
    if candidate := next(tried, None):
        strategy = book.strategies[candidate.code_id]
    else:
        strategy = _registration(book, cells, surface.start - 1)
        candidate = Candidate(NAME, strategy.code_id, {}, cells[0].symbols, "daily", cells[0].engine, cells)
    return strategy, Trial(candidate, gates.surface, first.train_end, surface.data_version(strategy.features))


def _registration(book: TrialBook, cells: Sequence[Candidate], opening_bar: int) -> StrategyRegistered:
    """Its family is the search that it came from: one cell of each of these families, at each of these horizons."""
    frozen = [book.strategies[cell.code_id] for cell in cells]
    plugin = load(ensemble_source([(cell, book.strategies[cell.code_id].source) for cell in cells], opening_bar))
    inherited = {
        "family": " + ".join(f"{cell.horizon} {strategy.family}" for cell, strategy in zip(cells, frozen, strict=True)),
        "prior_strength": weakest([strategy.prior_strength for strategy in frozen]),
        "mode": "B" if any(strategy.mode == "B" for strategy in frozen) else "A",
    }
    return registration(plugin, NO_FILE, book).model_copy(update=inherited)
