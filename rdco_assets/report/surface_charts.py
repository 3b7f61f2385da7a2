"""The report's charts of a whole surface."""

from collections.abc import Iterable, Sequence

import numpy as np

from rdco_assets.core.units import Dates
from rdco_assets.report.charts import add_line, blank_figure, growth_chart, numbered_style, time_figure
from rdco_assets.report.content import SurfaceContent
from rdco_assets.report.figure import Figure
from rdco_assets.report.palette import COLOURS, GREY
from rdco_assets.report.sheet_content import hold_curves
from rdco_assets.validation.gates.dsr import DsrResult
from rdco_assets.validation.gates.family_search import FamilyConfirmation

HISTOGRAM_BINS = 40


def equity_curves(surface: SurfaceContent, benchmark: str) -> Figure:
    """The growth of 1 in each strategy's closest trial, in both buy-and-holds, and in any comparison portfolio."""
    dates = surface.benchmarks.dates
    figure = growth_chart(dates, hold_curves(surface.benchmarks, benchmark, surface.comparison_portfolio))
    for number, (strategy, returns) in enumerate(surface.returns.items()):
        add_line(figure, strategy, dates, np.cumprod(1 + returns), **numbered_style(number))
    return figure


def trial_sharpes(rows: Sequence[DsrResult]) -> Figure:
    """The trials' raw Sharpe ratios and IRs, beside the best IR expected by luck and the IR that Gate 1 needs."""
    figure = blank_figure(height=320)
    raw, residual = [r.sharpe for r in rows if r.sharpe is not None], [r.ir for r in rows if r.ir is not None]
    best = max((row for row in rows if row.dsr is not None), key=lambda row: row.dsr or 0, default=None)
    marks = [("Luck's best of N", best.luck_ir, "dot"), ("IR needed to pass", best.needed_ir, "dash")] if best else []
    edges = np.histogram_bin_edges([*raw, *residual, *(x for _, x, _ in marks if x is not None)], HISTOGRAM_BINS)
    tallest = 1
    for name, values, colour in (("Raw Sharpe", raw, GREY), ("IR, which is what is gated", residual, COLOURS[0])):
        counts = np.histogram(values, edges)[0]
        tallest = max(tallest, counts.max())
        figure.add_bar(
            x=(edges[1:] + edges[:-1]) / 2, y=counts, name=name, marker_color=colour, opacity=0.7, marker_line_width=0
        )
    for name, x, dash in marks:
        figure.add_scatter(x=[x, x], y=[0, tallest], name=name, mode="lines", line={"color": COLOURS[1], "dash": dash})
    figure.update_xaxes(title="Annual ratio", hoverformat=".2f", range=[edges[0] - 0.05, edges[-1] + 0.05])
    return figure.update_yaxes(title="Trials").update_layout(barmode="overlay", bargap=0.05)


def walk_forward(searches: Iterable[FamilyConfirmation], scored: Dates) -> Figure:
    """The running sum of each family's residual returns out of sample."""
    figure = time_figure(height=300)
    for number, found in enumerate(search for search in searches if search.steps):
        dates = scored[-len(found.residuals) :]
        add_line(figure, found.family, dates, np.cumsum(found.residuals), **numbered_style(number))
    return figure.update_yaxes(title="Residual return, summed", tickformat=".0%").update_layout(showlegend=True)
