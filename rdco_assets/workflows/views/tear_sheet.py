"""`rdco report --trial`: the tear sheets of counted trials. They are on TRAIN, store nothing and add nothing to N."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rdco_assets.core.errors import RefusedError, StrategyError
from rdco_assets.core.trial import Trial
from rdco_assets.core.units import Mask
from rdco_assets.report.pages import in_a_frame
from rdco_assets.report.render import render_sheets
from rdco_assets.report.sheet_content import Backtest, TearSheet
from rdco_assets.report.side_by_side import MOST_COMPARED
from rdco_assets.report.trading_summary import TradingSummary
from rdco_assets.storage.files import write_whole
from rdco_assets.validation.diagnostics.answer import Answer, stop_headline
from rdco_assets.validation.diagnostics.steps_text import step_rows
from rdco_assets.workflows.research.theses.validating import PreparedThesis
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.explain import Explanation, explanation_of
from rdco_assets.workflows.views.lookup import Sweep, TrialLookup, split_ids
from rdco_assets.workflows.views.series import rerun
from rdco_assets.workflows.views.steps import AsTradedRun
from rdco_assets.workflows.views.trial_lines import bare_line, surface_curves, swept_lines
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, repr=False)
class Page:
    """A tear sheet, or several side by side. It shows itself inline in a notebook.

    Attributes
    ----------
    html : str
        The whole page, which works offline.
    answers : dict
        By each trial's name, id and surface, where it stopped.
    """

    html: str
    answers: dict[str, Answer]
    file_name: str

    def save(self, path: Path | str) -> Path:
        """Write or replace this file, in a folder that exists, and return its absolute path."""
        write_whole(Path(path), self.html.encode())
        return Path(path).resolve()

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {answer.headline}" for name, answer in self.answers.items())

    def _repr_html_(self) -> str:
        return in_a_frame(self.html, "Tear sheet")


def tear_sheets(workspace: Workspace, typed_ids: Sequence[str], *, however_slow: bool = False) -> Page:
    if (count := len(set(split_ids(typed_ids)))) > MOST_COMPARED:
        raise RefusedError(
            f"A page compares at most {MOST_COMPARED} trials, not {count:,}. `rdco returns` exports any number."
        )
    lookup = TrialLookup(WorkspaceState.read(workspace))
    trials = lookup.find_all(typed_ids)
    sheets = [tear_sheet(lookup, trial, "always" if however_slow else "if quick") for trial in trials]
    sweeps = [sweep for trial in trials if isinstance(sweep := lookup.ran_on(trial), Sweep)]
    codes = {trial.candidate.code_id for trial in trials}
    lines = {
        line.result.trial_id: line for sweep in dict.fromkeys(sweeps) for line in swept_lines(lookup, sweep, codes)
    }
    for trial, sheet in zip(trials, sheets, strict=True):
        lines.setdefault(trial.id, bare_line(lookup, trial, sheet.result, None))
    curves = surface_curves(sweep for sweep in lookup.sweeps if sweep in sweeps)
    html = render_sheets(workspace.root.name, lookup.state.book.n, sheets, list(lines.values()), curves)
    answers = {sheet.name: sheet.answer for sheet in sheets}
    return Page(html, answers, f"trial-{'-'.join(trial.id for trial in trials)}.html")


def tear_sheet(lookup: TrialLookup, trial: Trial, as_traded: AsTradedRun, why: str = "") -> TearSheet:
    """A superseded trial is shown on the TRAIN that it ran on, if that can still be had."""
    ran_on, config = lookup.ran_on(trial), lookup.state.workspace.config
    found = explanation_of(lookup, trial, ran_on, as_traded)
    warnings = [found.implausible] if found.implausible else []
    if trial.candidate.code_id in lookup.replaced:
        warnings.append(f"This is an earlier version of {found.strategy.file}, which has been edited since.")
    backtest = _backtest(lookup, trial, ran_on, found, warnings) if ran_on else None
    return TearSheet(
        result=found.result,
        answer=found.answer if lookup.current(trial) else _superseded_answer(lookup, trial, found),
        prior=found.strategy.economic_prior,
        prior_strength=found.strategy.prior_strength,
        mode=found.strategy.mode,
        synthetic=config.is_synthetic(found.result.surface, trial.candidate.symbols),
        warnings=warnings,
        gate_report=found.gate_report,
        backtest=backtest,
        evidence=found.evidence,
        constituents=found.comparison,
        why=why,
    )


def _backtest(
    lookup: TrialLookup, trial: Trial, ran_on: Sweep | PreparedThesis, found: Explanation, warnings: list[str]
) -> Backtest | None:
    """Adds to `warnings` if its holdings cannot be had."""
    if not (found.gate_report and found.steps and found.benchmarks):
        return None
    try:
        trading = TradingSummary.of(rerun(trial, ran_on)[0])
    except StrategyError as error:
        trading = None
        warnings.append(f"Its holdings and trades are not shown. {error}")
    config = ran_on.trials.workspace.config if isinstance(ran_on, Sweep) else lookup.state.workspace.config
    return Backtest(
        returns=found.gate_report.scored.returns,
        measurement=found.gate_report.scored.measurement,
        benchmarks=found.benchmarks,
        index_symbol=lookup.state.benchmark,
        steps=found.steps,
        step_rows=step_rows(
            found.steps, config.engine, "managed" if found.strategy.is_thesis else config.sizing.method
        ),
        trading=trading,
        has_cycles=bool(ran_on.surface.cycle_starts),
        comparison_portfolio=found.comparison_portfolio,
        regimes=_regimes(trial, ran_on) if isinstance(ran_on, Sweep) else {},
    )


def _regimes(trial: Trial, sweep: Sweep) -> dict[str, Mask]:
    """Over the scored dates. A strategy whose labels cannot be had gets no chart; `rdco check` says why."""
    surface, candidate = sweep.surface, trial.candidate
    try:
        labels = sweep.gates.replays.plugin_of(candidate.code_id).regimes(candidate.params, surface.market)
    except StrategyError:
        return {}
    return {label: dates[surface.start :] for label, dates in labels.items()}


def _superseded_answer(lookup: TrialLookup, trial: Trial, found: Explanation) -> Answer:
    answer = replace(found, result=lookup.superseded(trial), gate_report=None).answer
    then = stop_headline(found.result).removeprefix("It")
    lines: Iterable[str] = (
        [f"Below, it is judged on what it ran on, at today's N. There it{then}"]
        if found.gate_report
        else ["What it ran on can no longer be laid out, so its returns have no dates. `rdco explain` has its figures."]
    )
    newest = lookup.find(trial.candidate.id)
    next_step = f"For its current trial, `rdco report --trial {newest.id}`." if lookup.current(newest) else None
    return Answer(answer.headline, (*answer.lines, *lines), next_step or answer.next_step)
