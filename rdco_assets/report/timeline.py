"""The holdout's blocks on the calendar."""

from datetime import date, timedelta

import plotly.graph_objects as go

from rdco_assets.core.words import counted
from rdco_assets.report.charts import blank_figure, label_text
from rdco_assets.report.content import BlockLine, ReportContent
from rdco_assets.report.palette import COLOURS, INK

STATE_COLOURS = {
    "TRAIN": "#5b6475",
    "BURNED": COLOURS[1],
    "RETIRED": COLOURS[4],
    "SEALED": COLOURS[0],
    "ACCRUING": COLOURS[5],
}
# Unless a block starts earlier, only this much of TRAIN is drawn, so that the blocks have room.
TRAIN_SHOWN = timedelta(days=4 * 365)


def holdout_timeline(report: ReportContent) -> go.Figure:
    """A row for TRAIN and one for each block, with the pipeline date and the next reseal."""
    figure = blank_figure(height=120 + 30 * len(report.blocks))

    def draw(row: str, start: date, end: date, state: str, text: str) -> None:
        figure.add_bar(
            y=[label_text(row)],
            base=[start.isoformat()],
            x=[(end - start) / timedelta(milliseconds=1)],
            orientation="h",
            marker_color=STATE_COLOURS[state],
            marker_line_width=0,
            text=[text],
            textangle=0,
            insidetextanchor="middle",
            hoverinfo="text",
            hovertext=f"{label_text(row)}: {text}, to {end}",
            showlegend=False,
        )

    if report.train_end:
        start = min([report.train_end - TRAIN_SHOWN, *(block.start for block in report.blocks)])
        first = report.train_start or start
        draw("TRAIN", max(start, first), report.train_end, "TRAIN", f"open, from {first}")
    for block in report.blocks:
        draw(block.id, block.start, block.end, "BURNED" if block.burned else block.state, _block_status(block))
    for name, day, dash in (("Pipeline date", report.as_of, "dot"), ("Next reseal", report.next_reseal, "dash")):
        if day:
            line = {"color": INK if dash == "dot" else COLOURS[1], "dash": dash, "width": 1.5}
            figure.add_shape(
                type="line", x0=day, x1=day, y0=0, y1=1, yref="paper", line=line, name=f"{name}, {day}", showlegend=True
            )
    return figure.update_xaxes(type="date").update_yaxes(autorange="reversed").update_layout(barmode="overlay")


def _block_status(block: BlockLine) -> str:
    if block.burned:
        return "burned"
    if block.state == "ACCRUING":
        return f"accruing: {block.bars:,} bars"
    state = "now in TRAIN" if block.state == "TRAIN" else block.state.lower()
    state += f" ({counted(len(block.symbols), 'symbol')})" if block.symbols else ""
    return f"{state}: {block.spent} of {block.budget} spent"
