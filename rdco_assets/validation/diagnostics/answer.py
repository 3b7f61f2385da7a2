"""Says in plain words where a trial stopped, by how much, what that means and what to do next."""

from dataclasses import dataclass

from rdco_assets.core.words import counted, listed
from rdco_assets.validation.gates.report import GateReport
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import SUPERSEDED, THESIS_SURFACE, Stage

_NOT_EVIDENCE = "Its backtest is no evidence that it will pay on later dates."
_MEANINGS = {
    Stage.SWEEP: "It has no result that can be trusted, and still counts as a trial.",
    Stage.PRIOR: "With no sign of the effect that it claims, a good backtest is more likely an accident than an edge.",
    Stage.DSR: "It may have an edge, but this record cannot show one. More variants never lower the threshold.",
    Stage.PBO: "The best parameters keep changing with the dates, so these are unlikely to stay the best.",
    Stage.BENCHMARKS: "Whatever edge it has, it was not worth its costs and tax.",
    Stage.ONE_PERIOD: "An edge that came and went is no reason to expect another.",
    Stage.BLACKLIST: "The holdout has already answered for this idea.",
    Stage.LISTING: "Its figures stand, and listing it again costs no trial.",
}
_OTHER_SYMBOLS = "Those bars are of other symbols, so it is not tested on later dates."
_VERDICTS = {
    "PASS": (
        "It passed the holdout.",
        "That is no promise, but its edge held on bars that no search had seen.",
    ),
    "FAIL": ("It failed the holdout.", "That is permanent. Its edge did not show on bars that no search had seen."),
    "QUEUED": ("It waits for the holdout's answer.", "Until then, all its figures are from the dates that picked it."),
}


@dataclass(frozen=True)
class Answer:
    """`lines` give the margin and the meaning. Commands are in backticks."""

    headline: str
    lines: tuple[str, ...]
    next_step: str


def stop_headline(result: GateResult) -> str:
    if result.stage is None:
        return "It survived every gate."
    if result.stage == SUPERSEDED:
        return "It is superseded."
    if result.is_unswept:
        return "It is not swept yet."
    spec = next(stage.spec for stage in Stage if stage == result.stage)
    return f"It stopped at {spec.short_name}{f': {spec.plain_reason}' if spec.plain_reason else ''}."


def trial_answer(
    result: GateResult, report: GateReport | None, verdict: str | None, *, on_other_symbols: bool, is_trading: bool
) -> Answer:
    """`report` is None for a superseded trial. `verdict` is its candidate's, perhaps from a symbol block."""
    headline, lines = stop_headline(result), _gate_lines(result, report)
    if verdict:
        on_train = [f"On TRAIN today: {headline}", *([] if result.passed else lines[:1])]
        headline, meaning = _VERDICTS[verdict]
        lines = [f"{meaning} {_OTHER_SYMBOLS}" if on_other_symbols else meaning]
        if (verdict, result.stage) != ("FAIL", Stage.BLACKLIST):  # A FAIL blacklists itself, which says nothing more.
            lines.append(" ".join(on_train))
    if report and result.surface == THESIS_SURFACE:
        lines.insert(0, report.stages[Stage.SWEEP].detail)  # Whether its anchors hold hindsight.
    return Answer(headline, tuple(lines), _next_step(result, verdict, is_trading))


def _gate_lines(result: GateResult, report: GateReport | None) -> list[str]:
    if report is None or result.is_unswept:
        return [result.reason]
    if report.stop is None:
        margin = [report.stages[Stage.DSR].detail] if Stage.DSR in report.stages else []
        return [*margin, "That earns it one question to the holdout. It was picked on these dates, so expect less."]
    if result.fills == 0:
        return [result.reason, "It never traded, so there is nothing to judge. Check that its rule can be met."]
    later = [stage.spec.short_name for stage, found in report.stages.items() if not found.passed][1:]
    also = [f"It also fails {counted(len(later), 'later stage')}: {listed(later)}."] if later else []
    return [result.reason, " ".join([_MEANINGS.get(report.stop, _NOT_EVIDENCE), *also])]


def _next_step(result: GateResult, verdict: str | None, is_trading: bool) -> str:
    key = result.trial_id
    if verdict == "PASS" and not is_trading:
        if result.stage == SUPERSEDED:
            return "`rdco status` says whether it can still be deployed, which needs the series that it passed on."
        return f"To trade it on paper, `rdco deploy {key}`."
    if is_trading:
        return "It is trading on paper. See how it is doing with `rdco today`."
    if verdict == "QUEUED":
        return "`rdco status` says what the query waits for."
    if verdict == "FAIL":
        return "Try an idea that is unlike it, with `rdco new NAME`."
    if result.passed:
        return f"To spend a query on it, `rdco holdout submit {key}`."
    if result.stage == SUPERSEDED:
        return "`rdco status` says whether today's bars and settings still need a run."
    if result.is_unswept:
        return "Finish the sweep: `rdco run`."
    if result.stage == Stage.SWEEP:
        return "Mend what it names, test the file with `rdco check FILE`, and `rdco run`."
    if result.stage == Stage.LISTING:
        return f"To list it again, `rdco add {result.strategy}`, and `rdco run`."
    return f"Try another idea with `rdco new NAME`, or watch it on paper, unvalidated: `rdco incubate {key}`."
