"""What `rdco status` advises. Where the natural step would be refused, it gives the reason and its fix instead."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from rdco_assets.core.errors import ConfigError, RdcoError
from rdco_assets.execution.mandates import active_grants
from rdco_assets.holdout.guard import next_task
from rdco_assets.holdout.seal.reseal_calendar import next_budget_date
from rdco_assets.storage.tables import DSR_GATE, SURVIVORS
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import SUPERSEDED, THESIS_SURFACE
from rdco_assets.workflows.data.train import check_symbols, current_trials, load_train
from rdco_assets.workflows.holdout import sealing
from rdco_assets.workflows.research.strategy_files import listed_files, unlisted_code
from rdco_assets.workflows.research.sweeping import standing_results
from rdco_assets.workflows.state import WorkspaceState


def next_step(
    state: WorkspaceState,
    results: Sequence[GateResult],
    survivors: Sequence[GateResult],
    blocked: set[str],
    *,
    recheck: bool,
) -> str:
    """With `recheck` it may read TRAIN, to see whether the last run's `results` still stand.

    The `blocked` trials can be neither submitted nor deployed.
    """
    if not state.sessions:
        return f"Get the bars of {state.benchmark} and of your surfaces: `rdco fetch`, or `rdco import FILE`."

    @cache
    def is_outdated() -> bool:
        return recheck and _is_outdated(state, results)

    try:
        return _holdout_step(state, results, blocked, is_outdated) or _research_step(
            state, results, survivors, blocked, is_outdated
        )
    except RdcoError as obstacle:
        return f"Mend this first. {obstacle}"


def _holdout_step(
    state: WorkspaceState, results: Sequence[GateResult], blocked: set[str], is_outdated: Callable[[], bool]
) -> str | None:
    holdout, grants = state.holdout, state.grants
    if not holdout.epoch:
        sealing.propose(state.workspace, None, None, [])
        return "Seal the holdout before any search: `rdco seal`."
    if next_task(holdout, state.sessions):
        _require_runnable(state, is_outdated)
        return "Holdout work is due: `rdco run`."
    if not results:
        return None
    if holdout.queue and holdout.answering:
        move = f"rdco holdout submit {holdout.queue[0].submission.trial_id} --block {holdout.answering[0].id}"
        return f"The queue waits for the next date block. To ask other symbols now, in its place, `{move}`."
    if holdout.queue:
        _require_runnable(state, is_outdated)
        return "The queue is answered when the next block is sealed. Keep importing bars, and `rdco run`."
    undeployed = holdout.passed - {grant.candidate_id for grant in grants if grant.origin == "deployed"}
    deployable = (query.submission for key, query in holdout.queries.items() if key in undeployed)
    if passed := next((submission for submission in deployable if submission.trial_id not in blocked), None):
        has_pass = f"{passed.candidate.label} has a PASS."
        deploy = f"trade it on paper, `rdco deploy {passed.trial_id}`."
        with suppress(RdcoError):  # What stops research does not stop a PASS from trading.
            if _standing(results) and not is_outdated():
                return f"{has_pass} Read its tear sheet with `rdco report --trial {passed.trial_id}`; to {deploy}"
        return f"{has_pass} To {deploy}"
    if active_grants(grants):
        return "Run `rdco daily` after each close, and `rdco today` in the morning."
    return None


def _research_step(
    state: WorkspaceState,
    results: Sequence[GateResult],
    survivors: Sequence[GateResult],
    blocked: set[str],
    is_outdated: Callable[[], bool],
) -> str:
    holdout = state.holdout
    _require_runnable(state, is_outdated)
    if results and is_outdated():
        return "The last run is unfinished, or N, the bars or the settings have changed since: `rdco run`."
    if not (standing := _standing(results)):
        if not listed_files(state.workspace):
            raise ConfigError("rdco.toml lists no strategy. Add one to a surface's `strategies`.")
        return "Sweep the listed strategies: `rdco run`."
    open_blocks = {block.id for block in holdout.answering}
    barred = blocked | {query.submission.trial_id for query in holdout.abandoned if query.block_id in open_blocks}
    unasked = [result for result in survivors if result.candidate_id not in holdout.queries]
    if best := next((result for result in unasked if result.trial_id not in barred), None):
        choice = f" --block {holdout.answering[0].id}" if holdout.answering and not holdout.sealed else ""
        return (
            f"Read the tear sheet of {best.label} with `rdco report --trial {best.trial_id}`; to ask the holdout about "
            f"it, `rdco holdout submit {best.trial_id}{choice}`."
        )
    if unasked:
        return (
            "The survivors need another block, and the next date block is sealed on "
            f"{next_budget_date(holdout, state.sessions)}. Keep importing bars, and `rdco run`."
        )
    closest = standing[0].trial_id
    return (
        f"There is nothing to ask the holdout. See every trial with `rdco report`, the closest one's stages with `rdco "
        f"explain {closest}`, or its tear sheet with `rdco report --trial {closest}`."
    )


def _standing(results: Sequence[GateResult]) -> list[GateResult]:
    return [result for result in results if result.stage != SUPERSEDED]


def _require_runnable(state: WorkspaceState, read_train: Callable[[], object]) -> None:
    """Raises what a run would, as far as that is known without running a strategy."""
    state.require_epoch()
    check_symbols(state.workspace, state.holdout)
    listed_files(state.workspace)
    read_train()


def _is_outdated(state: WorkspaceState, results: Sequence[GateResult]) -> bool:
    """Whether a run would judge the swept trials otherwise. Raises what one would, if TRAIN cannot be used."""
    workspace, book = state.workspace, state.book
    if state.holdout.train_end is None:
        return True
    with workspace.warehouse.read() as tables:
        train = load_train(state)
        by_surface = current_trials(workspace.config, book, train)
        swept = set(standing_results(tables, by_surface, train))
        standing_passes = {key for (key,) in tables.tuples(f"SELECT trial_id FROM {SURVIVORS}")}
        judged_at = tables.tuples(f"SELECT DISTINCT n, needed_z NOT NULL FROM {DSR_GATE}")
    if not train.surfaces and any(result.surface == THESIS_SURFACE for result in _standing(results)):
        return False
    train.require_surfaces()
    current = {trial.id for trials in by_surface.values() for trial in trials}
    judged = [result for result in _standing(results) if result.surface != THESIS_SURFACE]
    if current != {result.trial_id for result in judged} or current - swept:
        return True
    unlisted = {name: unlisted_code(workspace, name, book) for name in train.surfaces}
    return (
        bool(state.amendment)
        or any(n < book.n or was_joint != (state.holdout.policy.gates.rule == "joint") for n, was_joint in judged_at)
        or any(
            result.trial_id not in standing_passes
            or result.surface not in unlisted
            or book.trials[result.trial_id].candidate.code_id in unlisted[result.surface]
            for result in judged
            if result.passed
        )
    )
