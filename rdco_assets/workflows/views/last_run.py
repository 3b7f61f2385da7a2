"""What the last run found on today's TRAIN, and its answer in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from rdco_assets.core.words import counted
from rdco_assets.storage.tables import GATE_RESULTS
from rdco_assets.storage.warehouse import Reader
from rdco_assets.validation.diagnostics.answer import stop_headline
from rdco_assets.validation.gates.funnel import ranked
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import SUPERSEDED
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Config


@dataclass(frozen=True)
class LastRun:
    """Best first. `standing` leaves out the superseded `results`, and `survivors` those that have had a FAIL since."""

    results: list[GateResult]
    standing: list[GateResult]
    survivors: list[GateResult]
    answer: str

    @classmethod
    def read(cls, state: WorkspaceState, tables: Reader) -> "LastRun":
        holdout = state.holdout
        results = ranked(tables.rows(GATE_RESULTS, GateResult, "train_end = ?", holdout.train_end))
        standing = [result for result in results if result.stage != SUPERSEDED]
        survivors = [result for result in results if result.passed and result.candidate_id not in holdout.failed]
        return cls(results, standing, survivors, answer_text(state, standing, survivors))


def closest_text(standing: Sequence[GateResult], config: Config) -> str:
    """The trial that got furthest, and where it stopped. It is empty if that one passed."""
    if not standing or (closest := standing[0]).passed:
        return ""
    return f"The closest is {closest.named} on {config.surface_title(closest.surface)}. {stop_headline(closest)}"


def answer_text(state: WorkspaceState, standing: Sequence[GateResult], survivors: Sequence[GateResult]) -> str:
    """Trials on synthetic prices are never counted together with those on real ones."""
    if not standing:
        return "No trial has a current result." if state.book.trials else "Nothing has been searched yet."
    synthetic = {result.trial_id for result in standing if is_synthetic(state, result)}
    real = {result.trial_id for result in standing} - synthetic
    passed = {survivor.trial_id for survivor in survivors}
    groups = {" on real prices" if synthetic else "": real, " on synthetic prices": synthetic}
    return " ".join(_survival_text(len(own & passed), len(own), where) for where, own in groups.items() if own)


def _survival_text(survivors: int, trials: int, where: str) -> str:
    if survivors:
        return f"{survivors:,} of {counted(trials, 'trial')}{where} survived every gate."
    return f"Nothing passed{where}: the gates stopped {f'all {trials:,} trials' if trials > 1 else 'the one trial'}."


def is_synthetic(state: WorkspaceState, result: GateResult) -> bool:
    trial = state.book.trials.get(result.trial_id)
    return state.workspace.config.is_synthetic(result.surface, trial.candidate.symbols if trial else ())
