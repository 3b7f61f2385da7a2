"""One candidate's way through the gates, as text or JSON."""

from dataclasses import asdict

from rdco_assets.cli.summary import train_text
from rdco_assets.cli.terminal import say, table
from rdco_assets.core.figures import spell, spell_sharpe
from rdco_assets.core.words import counted
from rdco_assets.validation.diagnostics.comparison import COMPARISON_HEADER
from rdco_assets.validation.diagnostics.evidence_text import (
    EPISODE_HEADER,
    PERIOD_HEADER,
    episode_cells,
    evidence_lines,
    period_cells,
)
from rdco_assets.validation.diagnostics.steps import Figures, Step, Steps
from rdco_assets.validation.diagnostics.steps_text import STEP_HEADER, STEP_LEGEND, step_rows
from rdco_assets.workflows.views.explain import Explanation
from rdco_assets.workflows.views.holdout_text import verdict_line
from rdco_assets.workspace import Config

MODES = {"A": "a fixed rule", "B": "refitted each year"}


def show_explanation(explanation: Explanation, config: Config) -> None:
    """The answer, and then the evidence. `show_next` ends it."""
    result, gate_report, answer = explanation.result, explanation.gate_report, explanation.answer
    say(f"{result.named} on {config.surface_title(result.surface, explanation.symbols)}")
    say(answer.headline)
    for line in answer.lines:
        say(line, indent=2)
    if explanation.query:
        say(verdict_line(explanation.query, config))
    if explanation.implausible:
        say(f"Warning: {explanation.implausible}")
    _show_trial(explanation)
    if gate_report:
        say("\nEach stage, in order")
        if explanation.comparison:
            say("The walk-forward and the cross-validation pick each horizon's cell again, and average them.", indent=2)
        for stage, judged in gate_report.stages.items():
            say(f"{'pass' if judged.passed else 'FAIL'}  {stage.spec.title}", indent=2)
            say(judged.detail, indent=8)
    if explanation.evidence and gate_report and gate_report.dsr:
        say("\nOther evidence, which decides nothing")
        for title, line in evidence_lines(explanation.evidence, gate_report.dsr):
            say(f"{title}: {line}", indent=2)
        if portfolio := explanation.comparison_portfolio:
            say(f"Comparison portfolio, {portfolio.label}: {portfolio.summary}", indent=2)
        say("\nIts return beside holding the surface's symbols, and holding the index")
        if explanation.evidence.episodes:
            table(EPISODE_HEADER, map(episode_cells, explanation.evidence.episodes))
            say()
        table(PERIOD_HEADER, map(period_cells, explanation.evidence.periods))
    if explanation.comparison:
        say("\nBeside its constituents, on TRAIN")
        say(explanation.comparison.summary, indent=2)
        table(COMPARISON_HEADER, explanation.comparison.rows)
    if explanation.steps:
        _show_steps(explanation.steps, config, "managed" if explanation.strategy.is_thesis else config.sizing.method)


def show_next(explanation: Explanation, before_a_query: str | None = None) -> None:
    """`before_a_query` is a caution, which is given if the next step is to ask the holdout."""
    result = explanation.result
    say()
    if explanation.gate_report and explanation.gate_report.dsr:
        say(f"For its charts, holdings and trades, `rdco report --trial {result.trial_id}`.")
    if before_a_query and result.passed and not explanation.query:
        say(before_a_query)
    say(f"Next: {explanation.answer.next_step}")


def explanation_json(explanation: Explanation) -> dict[str, object]:
    """Every key is always there, and a set of figures that does not apply is null."""
    result, measurement, steps = explanation.result, explanation.measurement, explanation.steps
    figures = {step: asdict(found) for step, found in steps.figures.items()} if steps else {}
    stages = explanation.gate_report.stages if explanation.gate_report else {}
    return {
        "trial_id": result.trial_id,
        "candidate_id": result.candidate_id,
        "label": result.label,
        "surface": result.surface,
        "train_end": result.train_end,
        "passed": result.passed,
        "stage": result.stage,
        "reason": result.reason,
        "implausible": explanation.implausible,
        "verdict": explanation.query.verdict if explanation.query else None,
        "stages": {stage.value: {**asdict(found), "passed": bool(found.passed)} for stage, found in stages.items()},
        "scored_from": steps.first if steps else None,
        "judged": asdict(Figures.judged(measurement)) if measurement and measurement.status == "ok" else None,
        "as_traded": figures.get(Step.AS_TRADED),
        "steps": {step.value: figures.get(step) for step in Step},
        "notes": steps.notes if steps else (),
    }


def _show_steps(steps: Steps, config: Config, sizing: str) -> None:
    say(f"\nFrom a paper's figure to yours, {steps.first} to {steps.last}")
    table(STEP_HEADER, step_rows(steps, config.engine, sizing))
    for line in (STEP_LEGEND, *steps.notes):
        say(line, indent=2)


def _show_trial(explanation: Explanation) -> None:
    result, strategy, found = explanation.result, explanation.strategy, explanation.measurement
    say(f"\nThe trial, on {train_text(result.train_end)}")
    if found and found.status == "ok":
        say(
            f"Over {found.bars:,} bars, after costs: growth {found.growth or 0:.1%} a year, of which tax takes "
            f"{found.tax_drag or 0:.1%}; worst drawdown {found.max_drawdown or 0:.1%}; {counted(found.fills, 'fill')}; "
            f"{found.exposure or 0:.0%} invested.",
            indent=2,
        )
        say(
            f"Its Sharpe ratio is {spell_sharpe(found.sharpe, found.fills)}. With the market's part taken out (betas "
            f"of {spell(found.beta_index)} to the index and {spell(found.beta_surface)} to the surface) it is "
            f"{spell_sharpe(found.ir, found.fills)}: that is its edge, or IR.",
            indent=2,
        )
    say(f"Why it should work (its prior, {strategy.prior_strength}): {strategy.economic_prior}", indent=2)
    say(
        f"Version {strategy.version}, of the {strategy.family} family and the {strategy.sleeve} sleeve. Mode "
        f"{strategy.mode}: {MODES[strategy.mode]}. Exits: {strategy.exit_class}. Candidate {result.candidate_id}.",
        indent=2,
    )
