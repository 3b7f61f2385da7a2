"""What all charts share, as Plotly figures."""

from collections.abc import Sequence
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from rdco_assets.core.units import Dates
from rdco_assets.report.figure import Figure
from rdco_assets.report.palette import BLUE, COLOURS, GREY, INK, PAPER, RULE
from rdco_assets.report.sheet_content import Curve

LOG_GROWTH_AXIS = {
    "type": "log",
    "title": "Growth of 1 (log scale)",
    "minorloglabels": "complete",
    "hoverformat": ".2f",
    "tickformat": ".3~r",
    "nticks": 4,
}
_LINES = {
    "trial": {"color": BLUE, "width": 1.8},
    "traded": {"color": "rgba(230, 159, 0, 0.55)", "width": 5},
    "surface": {"color": INK, "width": 1},
    "index": {"color": GREY, "width": 1},
    "portfolio": {"color": GREY, "width": 1, "dash": "dot"},
}


def blank_figure(height: int) -> Figure:
    axis = {"gridcolor": RULE, "zerolinecolor": GREY, "automargin": True}
    return Figure(
        layout={
            "template": {"data": {"scatter": [{"type": "scatter"}]}},  # An empty one, as Plotly writes it.
            "height": height,
            "margin": {"l": 56, "r": 12, "t": 8, "b": 32},
            "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
            "font": {"family": "system-ui, sans-serif", "color": INK},
            "hoverlabel": {"bgcolor": PAPER, "font": {"color": INK}, "namelength": 60},
            "paper_bgcolor": PAPER,
            "plot_bgcolor": PAPER,
            "xaxis": axis,
            "yaxis": axis,
        }
    )


def time_figure(height: int) -> Figure:
    return blank_figure(height).update_layout(hovermode="x unified", xaxis_hoverformat="%Y-%m-%d")


def add_line(figure: Figure, name: str, dates: Dates, values: ArrayLike, **style: object) -> None:
    figure.add_scatter(x=dates, y=np.asarray(values, np.float32), name=label_text(name), mode="lines", **style)


def curve_style(curve: Curve) -> dict[str, object]:
    return {"line": _LINES[curve.role]}


def numbered_style(number: int) -> dict[str, object]:
    """For one of several trials. Once the colours run out, they come again with dashes."""
    dash = "solid" if number < len(COLOURS) else "dash"
    return {"line": {"color": COLOURS[number % len(COLOURS)], "width": 1.4, "dash": dash}}


def growth_chart(dates: Dates, curves: Sequence[Curve]) -> Figure:
    figure = time_figure(height=400)
    # The as-traded curve mostly lies on the judged one, so it is drawn wide and under it.
    for rank, curve in sorted(enumerate(curves), key=lambda ranked: ranked[1].role != "traded"):
        add_line(figure, curve.name, dates, np.cumprod(1 + curve.returns), legendrank=rank + 1, **curve_style(curve))
    return figure.update_yaxes(**LOG_GROWTH_AXIS)


def label_text(name: str) -> str:
    """Escapes a label, since Plotly reads HTML tags in it."""
    return escape(name, quote=False)
