"""The report as one HTML page, with its script inside it."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from rdco_assets.core.words import counted, listed
from rdco_assets.report import book_charts, charts
from rdco_assets.report.content import ReportContent
from rdco_assets.sizing.words import dollars, limit_title, share_count
from rdco_assets.validation.evidence_words import EPISODE_HEADER, episode_cells, evidence_lines
from rdco_assets.validation.results import fates, funnel, stage_name
from rdco_assets.validation.stages import STAGE_TITLES, spell, spell_percent, spell_probability, spell_sharpe


def render(content: ReportContent) -> str:
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    helpers = (
        counted,
        listed,
        fates,
        funnel,
        stage_name,
        spell,
        spell_percent,
        spell_probability,
        spell_sharpe,
        evidence_lines,
        episode_cells,
        dollars,
        limit_title,
        share_count,
    )
    return environment.get_template("report.html").render(
        report=content,
        answer=answer(content),
        charts=charts,
        book_charts=book_charts,
        stage_titles=STAGE_TITLES,
        episode_header=EPISODE_HEADER,
        embed=_embed,
        plotly=Markup(get_plotlyjs()),
        **{helper.__name__: helper for helper in helpers},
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
    elif any(thesis.ruling.stop is None for thesis in content.theses):
        return f"A thesis is validated, and has not passed the holdout. None of {trials} survived the sweep's gates."
    else:
        return f"Nothing passed. None of {trials} survived the gates."
    if all(line.surface in synthetic for line in passes) and all(one.surface in synthetic for one in survivors):
        real = " Nothing survived on real prices." if len(synthetic) < len(content.surfaces) else ""
        return f"{sentence}, on synthetic prices.{real}"
    if passes and all(line.surface in synthetic for line in passes):
        return f"{sentence}, on synthetic prices."
    return f"{sentence}."


def _embed(figure: Figure) -> Markup:
    config = {"displayModeBar": False, "responsive": True}
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config=config))
