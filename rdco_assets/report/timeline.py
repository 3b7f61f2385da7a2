"""The holdout's blocks on the calendar."""

from datetime import timedelta

from rdco_assets.report.block_spans import block_spans
from rdco_assets.report.charts import blank_figure, label_text
from rdco_assets.report.content import ReportContent
from rdco_assets.report.figure import Figure
from rdco_assets.report.palette import COLOURS, INK


def holdout_timeline(report: ReportContent) -> Figure:
    """A row for TRAIN and one for each block, with the pipeline date and the next reseal."""
    figure = blank_figure(height=120 + 30 * len(report.blocks))
    for span in block_spans(report.train_start, report.train_end, report.blocks):
        figure.add_bar(
            y=[label_text(span.name)],
            base=[span.start.isoformat()],
            x=[(span.end - span.start) / timedelta(milliseconds=1)],
            orientation="h",
            marker_color=span.colour,
            marker_line_width=0,
            text=[span.text],
            textangle=0,
            insidetextanchor="middle",
            hoverinfo="text",
            hovertext=f"{label_text(span.name)}: {span.text}, to {span.end}",
            showlegend=False,
        )
    for name, day, dash in (("Pipeline date", report.as_of, "dot"), ("Next reseal", report.next_reseal, "dash")):
        if day:
            line = {"color": INK if dash == "dot" else COLOURS[1], "dash": dash, "width": 1.5}
            figure.add_shape(
                type="line", x0=day, x1=day, y0=0, y1=1, yref="paper", line=line, name=f"{name}, {day}", showlegend=True
            )
    return figure.update_xaxes(type="date").update_yaxes(autorange="reversed").update_layout(barmode="overlay")
