"""Small still charts, as PNG, for places where no script runs."""

from collections.abc import Mapping, Sequence
from datetime import date
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np

from rdco_assets.report.block_spans import Span
from rdco_assets.report.palette import COLOURS, GREY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Curves = Mapping[str, tuple[Sequence[date], Sequence[float]]]


def bars(title: str, counts: Mapping[str, float]) -> bytes:
    axes = _axes(title, left=0.36)
    axes.bar_label(axes.barh([_escaped(name) for name in counts], list(counts.values()), color=COLOURS[0]), padding=3)
    axes.invert_yaxis()
    return _png(axes)


def histogram(title: str, values: Sequence[float], marks: Mapping[str, float]) -> bytes:
    axes = _axes(title)
    axes.hist(values, bins=40, color=COLOURS[0])
    for (name, x), dashes in zip(marks.items(), (":", "--"), strict=False):
        axes.axvline(x, color=COLOURS[1], linestyle=dashes, label=name)
    axes.legend(frameon=False)
    return _png(axes)


def lines(title: str, curves: Curves, *, log: bool = False) -> bytes:
    axes, colours = _axes(title), (*COLOURS, GREY)
    drawn = [
        axes.plot(np.array(days), values, color=colours[number % len(colours)], linewidth=1.1)[0]
        for number, (days, values) in enumerate(curves.values())
    ]
    axes.set_yscale("log" if log else "linear")
    axes.tick_params(axis="x", labelrotation=20)
    axes.legend(drawn, map(_escaped, curves), frameon=False, fontsize="small")
    return _png(axes)


def timeline(title: str, spans: Sequence[Span], marks: Mapping[str, date]) -> bytes:
    axes = _axes(title, left=0.34)
    starts, ends = np.array([(span.start, span.end) for span in spans], "datetime64[D]").T
    names, colours = [f"{span.name}, {span.text}" for span in spans], [span.colour for span in spans]
    axes.barh(names, ends - starts, left=starts, height=0.6, color=colours)
    for name, day in marks.items():
        axes.plot(np.array([day, day]), [-0.5, len(spans) - 0.5], "k--", linewidth=1.1, label=f"{name}, {day}")
    axes.invert_yaxis()
    axes.tick_params(labelsize="small")
    axes.tick_params(axis="x", labelrotation=20)
    axes.legend(frameon=False, fontsize="small", loc="lower right", bbox_to_anchor=(1, 1))
    return _png(axes)


def _axes(title: str, left: float = 0.11) -> "Axes":
    from matplotlib.figure import Figure  # Slow to import, and a seal or a sensor draws nothing.

    # Fitting the margins would draw it twice.
    axes = Figure(figsize=(7, 3.2)).add_axes((left, 0.16, 0.95 - left, 0.74))
    axes.figure.text(0.02, 0.94, _escaped(title))
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _escaped(text: str) -> str:
    """Shortens a label and escapes its dollar signs, which Matplotlib reads as mathematics."""
    return text[:70].replace("$", r"\$")


def _png(axes: "Axes") -> bytes:
    figure, content = axes.get_figure(root=True), BytesIO()
    assert figure is not None
    figure.savefig(content, format="png", dpi=90)
    return content.getvalue()
