"""The leakage audit's shaded chart and its page."""

import numpy as np
import plotly.graph_objects as go

from rdco_assets.report.charts import LOG_GROWTH_AXIS, blank_figure, label_text
from rdco_assets.report.pages import fill
from rdco_assets.report.palette import COLOURS, GREY, INK, PAPER
from rdco_assets.validation.leakage.result import LOCKED, Audit, spell_points
from rdco_assets.validation.leakage.settings import AuditSettings

PLOT_PIXELS = 460
FONT_PIXELS = {"tiny": 9, "small": 11, "normal": 13, "large": 15}
LINE_SPACING = 1.3
DASHBOARD = (
    "Validation accuracy",
    "Leakage inflation",
    "Generalization gap",
    "Validation trials (K)",
    "Best-of-K luck",
    "Test accuracy",
    "Verdict",
)


def audit_chart(audit: Audit, settings: AuditSettings) -> go.Figure:
    """The price over the window, split into training, validation and test bars. Locked prices are not drawn."""
    dates = np.datetime_as_string(audit.dates, unit="D").tolist()
    margin = {"l": 56, "r": 12, "t": 28, "b": 32}
    figure = go.Figure(layout=blank_figure(height=PLOT_PIXELS + margin["t"] + margin["b"]).layout)
    figure.update_layout(margin=margin, legend=None)
    figure.update_xaxes(type="date", range=[dates[0], dates[-1]], showgrid=False).update_yaxes(LOG_GROWTH_AXIS)
    growth = audit.close / audit.close[0]
    figure.add_scatter(
        x=dates[: len(growth)],
        y=growth.astype(np.float32),
        name=label_text(audit.symbol),
        mode="lines",
        line={"color": INK, "width": 1.2},
        hovertemplate="%{x|%Y-%m-%d}: %{y:.2f}",
    )
    _draw_segments(figure, audit, dates, settings)
    if settings.show_dashboard:
        _draw_dashboard(figure, audit, settings)
    return figure


def render_audit(audit: Audit, settings: AuditSettings) -> str:
    chart, readouts = audit_chart(audit, settings), dict(audit.readouts())
    return fill("leakage.html", spell_points, audit=audit, settings=settings, readouts=readouts, chart=chart)


def _draw_segments(figure: go.Figure, audit: Audit, dates: list[str], settings: AuditSettings) -> None:
    training, validation, test = audit.split.training, audit.split.validation, audit.split.test
    locked = audit.test_accuracy is None
    segments = (
        ("Training", training, COLOURS[0]),
        ("Validation", validation, COLOURS[4]),
        (f"Test: {LOCKED}", test, GREY) if locked else ("Test: revealed", test, COLOURS[2]),
    )
    gaps = (range(training.stop, validation.start), range(validation.stop, test.start))
    if settings.shade_segments:
        bands = [(*segment, 0.14) for segment in segments] + [("Purge gap", gap, COLOURS[1], 0.6) for gap in gaps]
        for name, rows, colour, opacity in bands:
            first, last = dates[rows.start], dates[min(rows.stop, len(dates) - 1)]
            figure.add_vrect(first, last, name=name, fillcolor=colour, opacity=opacity, line_width=0, layer="below")
    if settings.boundary_lines:
        for gap in gaps:
            for row in (gap.start, gap.stop):
                figure.add_vline(dates[row], line={"color": GREY, "width": 1, "dash": "dot"})
    if settings.segment_labels:
        for name, rows, _ in segments:
            middle = dates[rows[len(rows) // 2]]
            figure.add_annotation(x=middle, y=1, yref="paper", yanchor="bottom", text=name, showarrow=False)


def _draw_dashboard(figure: go.Figure, audit: Audit, settings: AuditSettings) -> None:
    """Put the main readouts in a corner, and stretch the price axis so that the line stays clear of them."""
    readouts = dict(audit.readouts())
    vertical, horizontal = settings.dashboard_position.split("_")
    font = FONT_PIXELS[settings.dashboard_size]
    figure.add_annotation(
        name="Dashboard",
        text="<br>".join(f"{label}: <b>{readouts[label]}</b>" for label in DASHBOARD),
        x=0.995 if horizontal == "right" else 0.005,
        y=0.99 if vertical == "top" else 0.01,
        xref="paper",
        yref="paper",
        xanchor=horizontal,
        yanchor=vertical,
        align="left",
        font={"size": font},
        bgcolor=PAPER,
        bordercolor=COLOURS[1] if audit.alerts else GREY,
        borderpad=6,
        showarrow=False,
    )
    heights = np.log10(audit.close / audit.close[0])
    covered = (len(DASHBOARD) + 2) * font * LINE_SPACING / PLOT_PIXELS
    room, edge = np.ptp(heights) * covered / (1 - covered), np.ptp(heights) * 0.03
    below, above = (edge, room) if vertical == "top" else (room, edge)
    figure.update_yaxes(range=[heights.min() - below, heights.max() + above])
