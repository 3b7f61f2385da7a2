"""The report as one HTML page, with its script inside it."""

from rdco_assets.core.figures import spell, spell_percent, spell_probability, spell_sharpe
from rdco_assets.core.words import counted
from rdco_assets.report import book_charts, charts
from rdco_assets.report.content import ReportContent, SurfaceContent
from rdco_assets.report.heat_maps import heat_maps
from rdco_assets.report.pages import fill
from rdco_assets.report.timeline import holdout_timeline
from rdco_assets.sizing.words import dollars, limit_title, share_count
from rdco_assets.validation.diagnostics import evidence_text
from rdco_assets.validation.diagnostics.comparison import COMPARISON_HEADER
from rdco_assets.validation.gates.funnel import funnel, strategy_outcomes
from rdco_assets.validation.gates.stages import Stage, stage_name


def render(content: ReportContent) -> str:
    sections = (strategy_outcomes, heat_maps, holdout_timeline, funnel, stage_name)
    formats = (spell, spell_percent, spell_probability, spell_sharpe, dollars, limit_title, share_count)
    modules = {"charts": charts, "book_charts": book_charts, "evidence_text": evidence_text}
    summary = {"answer": answer(content), "reasons": [reason(surface) for surface in content.surfaces]}
    return fill(
        "report.html", *sections, *formats, report=content, comparison_header=COMPARISON_HEADER, **modules, **summary
    )


def answer(content: ReportContent) -> str:
    """The result in a sentence or two."""
    synthetic = {surface.name for surface in content.surfaces if surface.synthetic}
    passes = [line for line in content.verdicts if line.verdict == "PASS"]
    survivors = [result for surface in content.surfaces for result in surface.survivors]
    trials = counted(sum(len(surface.results) for surface in content.surfaces), "trial")
    if not (content.surfaces or content.theses or passes):
        return "Nothing has been swept on today's TRAIN."
    if passes:
        sentence = f"{counted(len(passes), 'candidate')} passed the holdout"
    elif survivors:
        sentence = f"{len(survivors):,} of {trials} survived the gates, and none has passed the holdout"
    elif any(thesis.gate_report.stop is None for thesis in content.theses):
        return f"A thesis is validated, and has not passed the holdout. None of {trials} survived the sweep's gates."
    else:
        return f"Nothing passed. None of {trials} survived the gates."
    if all(line.surface in synthetic for line in passes) and all(result.surface in synthetic for result in survivors):
        real = " Nothing survived on real prices." if len(synthetic) < len(content.surfaces) else ""
        return f"{sentence}, on synthetic prices.{real}"
    if passes and all(line.surface in synthetic for line in passes):
        return f"{sentence}, on synthetic prices."
    return f"{sentence}."


def reason(surface: SurfaceContent) -> str:
    """A surface's result in a line, for a reader who knows none of the gates."""
    best, trials = surface.results[0], counted(len(surface.results), "trial")
    if best.passed:
        return f"{len(surface.survivors):,} of {trials} survived every gate. The best is {best.label}."
    why = (
        next(stage.spec.plain_reason for stage in Stage if stage == best.stage)
        or f"it stopped at {stage_name(best.stage)}"
    )
    return f"None of {trials} survived. The closest was {best.label}, but {why}."
