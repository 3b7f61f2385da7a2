"""The charts of paper trading."""

from itertools import accumulate

import numpy as np
import plotly.graph_objects as go

from rdco_assets.monitor.traded_record import TradedRecord
from rdco_assets.report.book_content import BookContent, DriftBand
from rdco_assets.report.charts import blank_figure, label_text
from rdco_assets.report.palette import COLOURS, GREY, INK


def profit_curves(page: BookContent) -> go.Figure:
    """Each mandate's profit to date."""
    figure = blank_figure(height=280)
    for number, total in enumerate(page.attribution):
        own = sorted((row for row in page.profits if row.mandate == total.mandate), key=lambda row: row.day)
        figure.add_scatter(
            x=[row.day for row in own],
            y=list(accumulate(row.pnl for row in own)),
            name=label_text(total.mandate),
            mode="lines",
            line={"color": COLOURS[number % len(COLOURS)]},
        )
    return figure.update_yaxes(title="Dollars", hoverformat=",.2f").update_layout(hovermode="x unified")


def drift_band(band: DriftBand) -> go.Figure:
    figure = blank_figure(height=260)
    for name, values, line in (
        ("On paper", band.cumulative, {"color": COLOURS[0]}),
        ("The backtest's edge", band.expected, {"color": GREY, "dash": "dot"}),
        ("The alarm's floor", band.floor, {"color": COLOURS[1], "dash": "dash"}),
    ):
        figure.add_scatter(x=list(band.days), y=list(values), name=name, mode="lines", line=line)
    return figure.update_yaxes(title="Residual return", tickformat=".1%").update_layout(hovermode="x unified")


def as_traded_curve(record: TradedRecord) -> go.Figure:
    figure = blank_figure(height=260)
    dates = np.datetime_as_string(record.traded.dates, unit="D").tolist()
    for name, returns, line in (
        ("As judged", record.judged.returns, {"color": COLOURS[0], "width": 3.5}),
        ("As traded", record.traded.returns, {"color": INK, "width": 1.2}),
        ("Cash", record.factors.cash, {"color": GREY, "width": 1.2}),
    ):
        figure.add_scatter(x=dates, y=np.cumprod(1 + returns).astype(np.float32), name=name, mode="lines", line=line)
    return figure.update_yaxes(title="Growth of 1", type="log", hoverformat=".2f").update_layout(hovermode="x unified")
