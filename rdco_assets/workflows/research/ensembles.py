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
from rdco_assets.validation.gates.stages import OFF_THE_SWEEP
from rdco_assets.validation.gates.surface import Jury
from rdco_assets.validation.measure.scored_trial import Entrant
from rdco_assets.workflows.data.train import Train, current_trials, load_train
from rdco_assets.workflows.research import judging, planning, sweeping
from rdco_assets.workflows.research.strategy_files import NO_FILE, registration
from rdco_assets.workflows.state import Situation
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
        situation = Situation.of(workspace)
        train, book = load_train(situation), situation.book
        situation.require_no_reseal_due()
        if surface is not None and surface not in train.surfaces:
            why = train.refused.get(surface) or f"The surfaces are {listed(workspace.config.surfaces)}."
            raise RefusedError(f"The surface {surface!r} has no survivors. {why}")
        current = {name: own for name, own in current_trials(situation, train).items() if surface in (None, name)}
        if typed_ids:
            jury, parts = _named(situation, train, current, [c for typed in typed_ids for c in _cells(book, typed)])
        else:
            jury, parts = _best(book, [_convene(situation, train, name, own) for name, own in current.items() if own])
        parts.sort(key=lambda part: HORIZONS.index(part.trial.candidate.horizon))
        strategy, trial = _ensemble(book, jury, parts)
        plan = planning.Plan(book.n)
        if trial.id not in book.trials:
            grid = joint_grid([(part.trial.candidate, book.grids[part.trial.id]) for part in parts])
            plan.batches.append(planning.Batch(strategy, grid, [trial]))
            plan.price(train, jury.settings)
            _require_survivors(replace(jury, ledger_n=book.n + 1), parts, "would stop, once N counts the ensemble,")
        return Proposal(trial, [_result(jury, part) for part in parts], plan, situation.history.head)


def carry_out(workspace: Workspace, proposal: Proposal, tell: Callable[[str], None] = lambda progress: None) -> None:
    """Count the trial, then sweep it and judge everything at the new N. Any run finishes an interrupted one."""
    with workspace.lock():
        situation = Situation.of(workspace)
        situation.require_head(proposal.ledger_head)
        situation.record()
        with workspace.stores.ledger.transaction() as transaction:
            planning.enter(transaction, proposal.plan)
            transaction.tables.delete(PLAN_NOTES, "subject", [proposal.trial.candidate.id])
        sweeping.sweep(workspace, tell)
        judging.judge(workspace)
        workspace.warehouse.publish_snapshot()


def _cells(book: TrialBook, typed: str) -> tuple[Candidate, ...]:
    trial = book.find(typed)[0]
    if trial.surface == OFF_THE_SWEEP:
        raise RefusedError(f"{trial.candidate.strategy} is a thesis, and an ensemble takes only swept survivors.")
    return trial.candidate.cells


def _convene(situation: Situation, train: Train, name: str, trials: Sequence[Trial]) -> Jury:
    jury = judging.convene(situation, train, name, trials)
    if any(one.measurement.fault == judging.UNSWEPT and not jury.constituents(one) for one in jury.entrants):
        raise RefusedError(f"The sweep of {name} is unfinished. Run `rdco run` first.")
    return jury


def _named(
    situation: Situation, train: Train, current: dict[str, list[Trial]], cells: Sequence[Candidate]
) -> tuple[Jury, list[Entrant]]:
    wanted = {cell.id: cell for cell in cells}
    present = {name: {trial.candidate.id for trial in trials} for name, trials in current.items()}
    for cell in wanted.values():
        if not any(cell.id in ids for ids in present.values()):
            raise RefusedError(
                f"{cell.label} has no trial on today's TRAIN and settings on {listed(current)}, so it is not a "
                "survivor there. `rdco status` lists those that are."
            )
    name = next((name for name, ids in present.items() if wanted.keys() <= ids), None)
    if name is None:
        raise RefusedError("These are on different surfaces, and an ensemble averages horizons on one.")
    jury = _convene(situation, train, name, current[name])
    parts = [one for one in jury.entrants if one.trial.candidate.id in wanted]
    _require_survivors(jury, parts, "stopped")
    [(horizon, most)] = Counter(cell.horizon for cell in wanted.values()).most_common(1)
    if len(parts) < 2 or most > 1:
        raise RefusedError(
            "An ensemble takes one survivor for each of two or three horizons, and "
            + (f"{most} of these are {horizon}." if most > 1 else "only one is given.")
        )
    if len(sleeves := sorted({situation.book.strategy_of(part.trial).sleeve for part in parts})) > 1:
        raise RefusedError(f"These are in different sleeves ({listed(sleeves)}), and an ensemble is traded in one.")
    return jury, parts


def _best(book: TrialBook, juries: Sequence[Jury]) -> tuple[Jury, list[Entrant]]:
    """Of the surface and sleeve that have the best survivor, among those with survivors at two horizons."""
    cells = {(jury.surface, one.trial.id): (jury, one) for jury in juries for one in jury.entrants}
    results = [_result(jury, one) for jury, one in cells.values() if not jury.constituents(one)]
    groups: dict[tuple[Jury, str], dict[str, Entrant]] = {}
    for result in ranked([result for result in results if result.passed]):
        jury, entrant = cells[result.surface, result.trial_id]
        groups.setdefault((jury, book.strategy_of(entrant.trial).sleeve), {}).setdefault(result.horizon, entrant)
    for (jury, _), best in groups.items():
        if len(best) > 1:
            return jury, list(best.values())
    found = listed(f"{next(iter(best))} {sleeve}s on {jury.surface}" for (jury, sleeve), best in groups.items())
    raise RefusedError(
        "An ensemble needs survivors at two horizons, on one surface and in one sleeve, and "
        + (f"there are only {found}." if found else "there is no survivor. It cannot rescue cells that failed.")
    )


def _result(jury: Jury, entrant: Entrant) -> GateResult:
    return GateResult.of(jury.surface, jury.rule(entrant, go_on=False), jury.pbo.get(entrant.family))


def _require_survivors(jury: Jury, parts: Sequence[Entrant], stopped: str) -> None:
    for part in parts:
        if stop := jury.rule(part, go_on=False).stop:
            raise RefusedError(
                f"An ensemble takes only survivors, and {part.trial.candidate.label} {stopped} at "
                f"{stage_name(stop.stage)}. {stop.detail}"
            )


def _ensemble(book: TrialBook, jury: Jury, parts: Sequence[Entrant]) -> tuple[StrategyRegistered, Trial]:
    """The same constituents are always the same candidate, so its verdict outlives a reseal."""
    cells, surface, first = tuple(part.trial.candidate for part in parts), jury.replays.surface, parts[0].trial
    ids = [cell.id for cell in cells]
    tried = (one.candidate for one in book.trials.values() if [cell.id for cell in one.candidate.constituents] == ids)
    if candidate := next(tried, None):
        strategy = book.strategies[candidate.code_id]
    else:
        strategy = _registration(book, cells, surface.start - 1)
        candidate = Candidate(NAME, strategy.code_id, {}, cells[0].symbols, "daily", cells[0].engine, cells)
    return strategy, Trial(candidate, jury.surface, first.train_end, surface.data_version(strategy.features))


def _registration(book: TrialBook, cells: Sequence[Candidate], opening_bar: int) -> StrategyRegistered:
    """Its family is the search that it came from: one cell of each of these families, at each of these horizons."""
    frozen = [book.strategies[cell.code_id] for cell in cells]
    plugin = load(ensemble_source([(cell, one.source) for cell, one in zip(cells, frozen, strict=True)], opening_bar))
    inherited = {
        "family": " + ".join(f"{cell.horizon} {one.family}" for cell, one in zip(cells, frozen, strict=True)),
        "prior_strength": weakest([one.prior_strength for one in frozen]),
        "mode": "B" if any(one.mode == "B" for one in frozen) else "A",
    }
    return registration(plugin, NO_FILE, book).model_copy(update=inherited)
