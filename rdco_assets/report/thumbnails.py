"""Small still charts, as PNG, for places where no script runs."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import cycle, pairwise

import numpy as np

from rdco_assets.report.block_spans import Span
from rdco_assets.report.canvas import BLACK, Canvas, Stroke
from rdco_assets.report.palette import COLOURS, GREY
from rdco_assets.report.ticks import date_axis, day_numbers, log_axis, name_axis, number_axis

Curves = Mapping[str, tuple[Sequence[date], Sequence[float]]]

HISTOGRAM_BINS = 40


def bars(title: str, counts: Mapping[str, float]) -> bytes:
    canvas = Canvas(title, number_axis([0, *counts.values()]), name_axis(list(counts)), {})
    for row, count in enumerate(counts.values()):
        canvas.box((0, count), (row - 0.4, row + 0.4), COLOURS[0])
        canvas.label(f"{count:,g}", max(count, 0), row)
    return canvas.png()


def histogram(title: str, values: Sequence[float], marks: Mapping[str, float]) -> bytes:
    counts, edges = np.histogram(values, HISTOGRAM_BINS)
    legend = {name: Stroke(COLOURS[1], dash) for name, dash in zip(marks, (2, 6), strict=False)}
    canvas = Canvas(title, number_axis([*edges, *marks.values()]), number_axis([0, *counts], whole=True), legend)
    for count, span in zip(counts, pairwise(edges), strict=True):
        if count:
            canvas.box(span, (0, count), COLOURS[0])
    for name, stroke in legend.items():
        canvas.mark(marks[name], stroke)
    return canvas.png()


def lines(title: str, curves: Curves, *, log: bool = False) -> bytes:
    xs, ys = [day_numbers(days) for days, _ in curves.values()], [np.array(own) for _, own in curves.values()]
    if log:
        ys = [np.log10(np.where(own > 0, own, np.nan)) for own in ys]
    legend = dict(zip(curves, map(Stroke, cycle((*COLOURS, GREY))), strict=False))
    upright = (log_axis if log else number_axis)(np.concatenate(ys))
    canvas = Canvas(title, date_axis(np.concatenate(xs)), upright, legend)
    for x, y, stroke in zip(xs, ys, legend.values(), strict=True):
        canvas.line(x, y, stroke)
    return canvas.png()


def timeline(title: str, spans: Sequence[Span], marks: Mapping[str, date]) -> bytes:
    ends, marked = [day_numbers([span.start, span.end]) for span in spans], day_numbers(list(marks.values()))
    legend = {f"{name}, {day}": Stroke(BLACK, dash=5) for name, day in marks.items()}
    names = name_axis([f"{span.name}, {span.text}" for span in spans])
    canvas = Canvas(title, date_axis(np.concatenate([*ends, marked])), names, legend)
    for row, (span, (start, end)) in enumerate(zip(spans, ends, strict=True)):
        canvas.box((start, end), (row - 0.3, row + 0.3), span.colour)
    for day, stroke in zip(marked, legend.values(), strict=True):
        canvas.mark(day, stroke)
    return canvas.png()
