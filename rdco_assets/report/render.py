"""The report and the tear sheets, each as one HTML page with its scripts inside it."""

from collections.abc import Mapping, Sequence

from rdco_assets.core.words import counted, marked
from rdco_assets.report import book_charts, sheet_charts, surface_charts
from rdco_assets.report.charts import LOG_GROWTH_AXIS, time_figure
from rdco_assets.report.content import ReportContent, SurfaceContent
from rdco_assets.report.pages import fill
from rdco_assets.report.palette import COLOURS
from rdco_assets.report.sheet_content import TearSheet
from rdco_assets.report.side_by_side import MOST_COMPARED, SideBySide
from rdco_assets.report.timeline import holdout_timeline
from rdco_assets.report.trial_list import SurfaceCurves, TrialLine, trial_data
from rdco_assets.sizing.words import dollars, limit_title, share_count, signed_percent
from rdco_assets.validation.diagnostics import evidence_text, steps_text
from rdco_assets.validation.diagnostics.comparison import COMPARISON_HEADER
from rdco_assets.validation.diagnostics.performance import drawdowns
from rdco_assets.validation.gates.funnel import funnel, strategy_outcomes
from rdco_assets.validation.gates.stages import Stage, stage_name
from rdco_assets.validation.stats.sharpe import annual_standard_error


def render(content: ReportContent) -> str:
    helpers = (strategy_outcomes, holdout_timeline, funnel, reason, dollars, limit_title, share_count, signed_percent)
    return fill(
        "report.html",
        *helpers,
        report=content,
        answer=answer(content),
        contents=_contents(content),
        surface_charts=surface_charts,
        book_charts=book_charts,
        **_for_sheets(content.trials, content.curves),
    )


def render_sheets(
    workspace: str, n: int, sheets: Sequence[TearSheet], grids: Sequence[TrialLine], curves: Mapping[str, SurfaceCurves]
) -> str:
    """One trial's page, or several side by side. `grids` are the trials of their heat maps."""
    values = {"workspace": workspace, "n": n, "sheets": sheets, "shared": SideBySide.of(sheets)}
    return fill("sheets.html", annual_standard_error, **values, **_for_sheets(grids, curves))


def answer(content: ReportContent) -> str:
    """The result in a sentence or two."""
    passes = [line.synthetic for line in content.verdicts if line.verdict == "PASS"]
    real, invented = content.survivors(synthetic=False), content.survivors(synthetic=True)
    trials = counted(sum(len(surface.results) for surface in content.surfaces), "trial")
    if not (content.surfaces or content.theses or passes):
        return "Nothing has been swept on today's TRAIN."
    if unswept := sum(result.is_unswept for surface in content.surfaces for result in surface.results):
        return f"The sweep is unfinished, with {unswept:,} of {trials} to go."
    if passes:
        sentence = f"{counted(len(passes), 'candidate')} passed the holdout{_of_which(sum(passes), len(passes))}."
    elif real or invented:
        sentence = (
            f"{real + invented:,} of {trials} survived the gates{_of_which(invented, real + invented)}, and none has "
            "passed the holdout."
        )
    elif any(thesis.passed for thesis in content.theses):
        swept = f" None of {trials} survived the sweep's gates." * bool(content.surfaces)
        return f"A thesis is validated, and has not passed the holdout.{swept}"
    else:
        return "Nothing passed." + f" None of {trials} survived the gates." * bool(content.surfaces)
    has_real = not all(surface.synthetic for surface in content.surfaces)
    return sentence + " Nothing survived on real prices." * (has_real and all(passes) and not real)


def reason(surface: SurfaceContent) -> str:
    """A surface's result in a line, for a reader who knows none of the gates."""
    best, trials = surface.results[0], counted(len(surface.results), "trial")
    if unswept := sum(result.is_unswept for result in surface.results):
        return f"{unswept:,} of {trials} are not swept yet, and so far {len(surface.survivors):,} survived."
    if best.passed:
        return f"{len(surface.survivors):,} of {trials} survived every gate. The best is {best.label}."
    why = (
        next(stage.spec.plain_reason for stage in Stage if stage == best.stage)
        or f"it stopped at {stage_name(best.stage)}"
    )
    return f"None of {trials} survived. The closest was {best.label}, but {why}."


def _of_which(synthetic: int, total: int) -> str:
    return ", on synthetic prices" if synthetic == total else f", {synthetic:,} on synthetic prices" * bool(synthetic)


def _contents(content: ReportContent) -> list[tuple[str, str]]:
    return [
        *((f"book-{page.account.broker}", f"The book ({page.account.broker})") for page in content.books),
        *(
            (f"surface-{number}", f"Surface {marked(surface.name, surface.synthetic)}")
            for number, surface in enumerate(content.surfaces, 1)
        ),
        *([("trials", "Every trial"), ("sheets", "Tear sheets")] if content.trials else []),
        ("holdout", "The holdout"),
        ("caveats", "Caveats"),
    ]


def _for_sheets(lines: Sequence[TrialLine], curves: Mapping[str, SurfaceCurves]) -> dict[str, object]:
    """What `sheet.html` and the scripts of the trials use."""
    return {
        "trials": trial_data(lines, curves),
        "sheet_charts": sheet_charts,
        "evidence_text": evidence_text,
        "steps_text": steps_text,
        "comparison_header": COMPARISON_HEADER,
        "drawdowns": drawdowns,
        "colours": COLOURS,
        "most_compared": MOST_COMPARED,
        "summary_layout": time_figure(height=300).update_yaxes(**LOG_GROWTH_AXIS).layout,
    }
