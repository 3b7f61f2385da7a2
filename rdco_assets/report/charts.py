"""The report's charts, as Plotly figures."""

from html import escape

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from rdco_assets.core.units import Floats
from rdco_assets.report.content import SurfaceContent
from rdco_assets.report.palette import COLOURS, GREY, INK
from rdco_assets.validation.gates.funnel import strategy_outcomes

REGIME_SCALE = ["rgb(222,238,247)", "rgb(250,246,226)", "rgb(250,205,140)", "rgb(230,115,80)"]
HISTOGRAM_BINS = 40
LOG_GROWTH_AXIS = {"type": "log", "title": "Growth of 1 (log scale)", "minorloglabels": "complete"}


def equity_curves(surface: SurfaceContent, benchmark: str) -> go.Figure:
    """The growth of 1 in each strategy's closest trial, in both buy-and-holds, and in any comparison portfolio."""
    figure = blank_figure(height=420)
    dates = np.datetime_as_string(surface.benchmarks.dates, unit="D").tolist()

    def draw(name: str, returns: Floats, **line: object) -> None:
        wealth = np.cumprod(1 + returns).astype(np.float32)
        figure.add_scatter(x=dates, y=wealth, name=label_text(name), mode="lines", line=line, hovertemplate="%{y:.2f}")

    draw("Buy and hold: the surface", surface.benchmarks.surface_hold.returns, color=INK, width=1.4)
    draw(f"Buy and hold: {benchmark}", surface.benchmarks.index_hold.returns, color=GREY, width=1.4)
    if (portfolio := surface.comparison_portfolio) and portfolio.track:
        draw(portfolio.label, portfolio.track.returns, color=INK, width=1.2, dash="dot")
    for number, outcome in enumerate(strategy_outcomes(surface.results)):
        if (returns := surface.returns.get(outcome.closest.trial_id)) is not None:
            draw(outcome.strategy, returns, color=COLOURS[number % len(COLOURS)], width=1.2)
    return figure.update_yaxes(LOG_GROWTH_AXIS).update_layout(hovermode="x unified")


def trial_sharpes(surface: SurfaceContent) -> go.Figure:
    """The trials' raw Sharpe ratios and IRs, beside the best IR expected by luck and the IR that Gate 1 needs."""
    figure = blank_figure(height=320)
    rows = list(surface.dsr.values())
    raw, residual = [r.sharpe for r in rows if r.sharpe is not None], [r.ir for r in rows if r.ir is not None]
    best = max((row for row in rows if row.dsr is not None), key=lambda row: row.dsr or 0, default=None)
    marks = [("Luck's best of N", best.luck_ir, "dot"), ("IR needed to pass", best.needed_ir, "dash")] if best else []
    edges = np.histogram_bin_edges([*raw, *residual, *(x for _, x, _ in marks if x is not None)], HISTOGRAM_BINS)
    tallest = 1
    for name, values, colour in (("Raw Sharpe", raw, GREY), ("IR, which is what is gated", residual, COLOURS[0])):
        counts = np.histogram(values, edges)[0]
        tallest = max(tallest, counts.max())
        figure.add_bar(x=(edges[1:] + edges[:-1]) / 2, y=counts, name=name, marker_color=colour, opacity=0.7)
    for name, x, dash in marks:
        figure.add_scatter(x=[x, x], y=[0, tallest], name=name, mode="lines", line={"color": COLOURS[1], "dash": dash})
    figure.update_xaxes(title="Annual ratio", hoverformat=".2f", range=[edges[0] - 0.05, edges[-1] + 0.05])
    return figure.update_yaxes(title="Trials").update_layout(barmode="overlay", bargap=0.05)


def walk_forward(surface: SurfaceContent) -> go.Figure:
    """The running sum of each family's residual returns out of sample."""
    figure = blank_figure(height=300)
    for number, found in enumerate(search for search in surface.confirmations.values() if search.steps):
        figure.add_scatter(
            x=np.datetime_as_string(surface.benchmarks.dates[-len(found.residuals) :], unit="D").tolist(),
            y=np.cumsum(found.residuals).astype(np.float32),
            name=label_text(found.family),
            mode="lines",
            line={"color": COLOURS[number % len(COLOURS)], "width": 1.2},
        )
    figure.update_yaxes(title="Residual return, summed", tickformat=".0%", zerolinecolor=GREY)
    return figure.update_layout(hovermode="x unified", showlegend=True)


def regime_chart(surface: SurfaceContent, strategy: str) -> go.Figure:
    """The surface's buy-and-hold, over a band of colour for each of a strategy's regimes."""
    figure = blank_figure(height=340)
    dates, regimes = surface.benchmarks.dates, surface.regimes[strategy]
    shades = sample_colorscale(REGIME_SCALE, np.linspace(0, 1, max(2, len(regimes))).tolist())
    for shade, (label, within) in zip(shades, regimes.items(), strict=False):
        changes = np.unique([0, *(np.flatnonzero(np.diff(within)) + 1), len(dates) - 1])
        figure.add_scatter(
            x=np.datetime_as_string(dates[changes], unit="D").tolist(),
            y=within[changes].astype(int),
            name=f"{label_text(label)} ({within.mean():.0%})",
            mode="lines",
            line={"shape": "hv", "width": 0},
            fill="tozeroy",
            fillcolor=shade,
            hoverinfo="skip",
        )
    figure.add_scatter(
        x=np.datetime_as_string(dates, unit="D").tolist(),
        y=np.cumprod(1 + surface.benchmarks.surface_hold.returns).astype(np.float32),
        name="Buy and hold: the surface",
        line={"color": INK, "width": 1.2},
        yaxis="y2",
    )
    wealth_axis = LOG_GROWTH_AXIS | {"overlaying": "y", "showgrid": False}
    return figure.update_layout(
        yaxis={"visible": False, "range": [0, 1]}, yaxis2=wealth_axis, legend_traceorder="normal"
    )


def blank_figure(height: int) -> go.Figure:
    return go.Figure(
        layout={
            "template": "plotly_white",
            "height": height,
            "margin": {"l": 56, "r": 12, "t": 8, "b": 40},
            "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
            "font": {"family": "system-ui, sans-serif", "color": INK},
        }
    )


def label_text(name: str) -> str:
    """Escapes a label, since Plotly reads HTML tags in it."""
    return escape(name, quote=False)
