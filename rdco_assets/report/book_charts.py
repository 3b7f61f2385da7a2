"""The charts of paper trading."""

from collections.abc import Iterable
from datetime import date

import numpy as np

from rdco_assets.core.units import Dates
from rdco_assets.monitor.paper_band import PaperBand
from rdco_assets.report.book_content import BookContent
from rdco_assets.report.charts import blank_figure, label_text
from rdco_assets.report.figure import Figure
from rdco_assets.report.palette import COLOURS, GREY


def equity_curve(page: BookContent) -> Figure:
    """The account's equity. With transfers, it marks each, and adds the equity that profit alone would have given."""
    figure, closes = blank_figure(height=280), page.performance.closes
    dates, equity = _dates(close.day for close in closes), np.array([close.equity for close in closes])
    transfers = np.array([close.transfer for close in closes])
    figure.add_scatter(x=dates, y=equity, name="Equity", mode="lines", line={"color": COLOURS[0]})
    if (moved := transfers != 0).any():
        line = {"color": GREY, "dash": "dot"}
        figure.add_scatter(x=dates, y=equity - transfers.cumsum(), name="Less transfers", mode="lines", line=line)
        figure.add_scatter(
            x=dates[moved],
            y=equity[moved],
            name="A transfer, not profit",
            mode="markers",
            marker={"color": COLOURS[1], "symbol": "diamond", "size": 9},
            text=[f"{amount:+,.2f}" for amount in transfers[moved]],
            hovertemplate="%{text}",
        )
    return figure.update_yaxes(title="Dollars", hoverformat=",.2f").update_layout(hovermode="x unified")


def profit_curves(page: BookContent) -> Figure:
    """Each mandate's profit to date."""
    figure = blank_figure(height=280)
    for number, total in enumerate(page.performance.rows):
        own = sorted((row for row in page.profits if row.mandate == total.mandate), key=lambda row: row.day)
        figure.add_scatter(
            x=_dates(row.day for row in own),
            y=np.cumsum([row.pnl for row in own]),
            name=label_text(page.names.get(total.mandate, total.mandate)),
            mode="lines",
            line={"color": COLOURS[number % len(COLOURS)], "dash": "dash" if number >= len(COLOURS) else "solid"},
        )
    return figure.update_yaxes(title="Profit, dollars", hoverformat=",.2f").update_layout(hovermode="x unified")


def paper_band(band: PaperBand) -> Figure:
    figure, dates, (low, high) = blank_figure(height=280), _dates(band.days), band.usual_range
    figure.add_scatter(
        x=np.concatenate([dates, dates[::-1]]),
        y=np.concatenate([high, low[::-1]]),
        name="Usual range",
        mode="none",
        fill="toself",
        fillcolor=GREY,
        opacity=0.2,
        hoverinfo="skip",
    )
    mode = "lines" if len(dates) > 1 else "markers"
    for name, values, line in (
        ("On paper", band.cumulative, {"color": COLOURS[0]}),
        ("The backtest's edge", band.expected, {"color": GREY, "dash": "dot"}),
        ("Drift alarm", band.floor, {"color": COLOURS[1], "dash": "dash"}),
    ):
        figure.add_scatter(x=dates, y=values, name=name, mode=mode, line=line)
    return figure.update_yaxes(title="Edge to date", tickformat=".1%").update_layout(hovermode="x unified")


def _dates(days: Iterable[date]) -> Dates:
    return np.array(list(days), dtype="datetime64[D]")
