"""One candidate's way through the gates, as text or JSON."""

from dataclasses import asdict

from rdco_assets.cli.summary import verdict_line
from rdco_assets.cli.terminal import say, table
from rdco_assets.core.figures import spell, spell_sharpe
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
from rdco_assets.validation.gates.stages import stage_name
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.workflows.views.explain import Explanation
from rdco_assets.workspace import Config

MODES = {"A": "a fixed rule", "B": "refitted each year"}


def show_explanation(explanation: Explanation, config: Config) -> None:
    result, strategy, gate_report = explanation.result, explanation.strategy, explanation.gate_report
    synthetic = result.surface in config.surfaces and config.surfaces[result.surface].synthetic
    say(f"{result.label} on {result.surface}{' (synthetic)' * synthetic}")
    say(f"Trial {result.trial_id} of candidate {result.candidate_id}, on TRAIN through {result.train_end}.", indent=2)
    say(
        f"Version {strategy.version}, of the {strategy.family} family and the {strategy.sleeve} sleeve. Mode "
        f"{strategy.mode}: {MODES[strategy.mode]}. Exits: {strategy.exit_class}.",
        indent=2,
    )
    say(f"Prior ({strategy.prior_strength}): {strategy.economic_prior}", indent=2)
    if explanation.comparison:
        say("The walk-forward and CPCV choose each horizon's cell again in every split, and average them.", indent=2)
    if explanation.measurement and explanation.measurement.status == "ok":
        _show_measurement(explanation.measurement)
    say()
    for stage, judged in gate_report.stages.items() if gate_report else ():
        say(f"{'pass' if judged.passed else 'FAIL'}  {stage.spec.title}", indent=2)
        say(judged.detail, indent=8)
    if explanation.evidence and gate_report and gate_report.dsr:
        say("\nNot gated")
        for title, line in evidence_lines(explanation.evidence, gate_report.dsr):
            say(f"{title}: {line}", indent=2)
        if portfolio := explanation.comparison_portfolio:
            say(f"Comparison portfolio, {portfolio.label}: {portfolio.summary}", indent=2)
        if explanation.evidence.episodes:
            say()
            table(EPISODE_HEADER, map(episode_cells, explanation.evidence.episodes))
        say()
        table(PERIOD_HEADER, map(period_cells, explanation.evidence.periods))
    if explanation.comparison:
        say("\nBeside its constituents, on TRAIN")
        table(COMPARISON_HEADER, explanation.comparison.rows)
        say(explanation.comparison.summary, indent=2)
    if explanation.steps:
        _show_steps(explanation.steps, config, "managed" if strategy.is_thesis else config.sizing.method)
    if gate_report is None:
        say(f"It is superseded. {result.reason}")
    else:
        say("\nIt is a survivor." if result.passed else f"\nIt stopped at {stage_name(result.stage)}.")
    if explanation.implausible:
        say(f"Warning: {explanation.implausible}")
    if explanation.query:
        say(verdict_line(explanation.query))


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


def _show_measurement(found: Measurement) -> None:
    say(
        f"Over {found.bars:,} bars, after costs: growth {found.growth or 0:.1%} a year, of which tax takes "
        f"{found.tax_drag or 0:.1%}; worst drawdown {found.max_drawdown or 0:.1%}; {found.fills:,} fills; "
        f"{found.exposure or 0:.0%} invested.",
        indent=2,
    )
    say(
        f"Raw Sharpe {spell_sharpe(found.sharpe, found.fills)}. With betas of {spell(found.beta_index)} to the index "
        f"and {spell(found.beta_surface)} to the surface taken out, IR {spell_sharpe(found.ir, found.fills)}.",
        indent=2,
    )
