"""The charts of a tear sheet."""

import numpy as np

from rdco_assets.report.charts import LOG_GROWTH_AXIS, add_line, curve_style, growth_chart, label_text, time_figure
from rdco_assets.report.figure import Figure
from rdco_assets.report.palette import AREA_COLOURS, COLOURS, GREY, INK, REGIME_COLOURS, ramp
from rdco_assets.report.sheet_content import Backtest
from rdco_assets.report.trading_summary import TradingSummary
from rdco_assets.validation.diagnostics.performance import rolling_beta, rolling_sharpe, underwater


def growth(backtest: Backtest) -> Figure:
    return growth_chart(backtest.dates, backtest.curves)


def drawdown(backtest: Backtest) -> Figure:
    figure = time_figure(height=260)
    for curve in (backtest.holds[0], backtest.curves[0]):
        area = {"fill": "tozeroy"} if curve.role == "trial" else {}
        add_line(figure, curve.name, backtest.dates, underwater(curve.returns), **curve_style(curve), **area)
    return figure.update_yaxes(title="Fall from the peak", tickformat=".0%", hoverformat=".1%")


def sharpe(backtest: Backtest) -> Figure:
    figure, cash = time_figure(height=240), backtest.benchmarks.factors.cash
    for curve in (backtest.holds[0], backtest.curves[0]):
        add_line(figure, curve.name, backtest.dates, rolling_sharpe(curve.returns - cash), **curve_style(curve))
    return figure.update_yaxes(title="Sharpe ratio", hoverformat=".2f")


def beta(backtest: Backtest) -> Figure:
    figure, (index, _) = time_figure(height=200), backtest.benchmarks.factors.over_cash
    betas = rolling_beta(backtest.excess_returns, index)
    add_line(figure, "Beta", backtest.dates, betas, **curve_style(backtest.curves[0]))
    return figure.update_yaxes(title=f"Beta to {label_text(backtest.index_symbol)}", hoverformat=".2f")


def holdings(trading: TradingSummary) -> Figure:
    """Stacked, so that the top edge is the exposure."""
    figure = time_figure(height=300)
    for (name, weights), colour in zip(trading.weights.items(), AREA_COLOURS, strict=False):
        style = {"line": {"width": 0, "color": colour}, "fillcolor": colour}
        add_line(figure, name, trading.dates, weights, stackgroup="held", **style)
    figure.update_yaxes(title="Share of equity", tickformat=".0%", range=[0, 1.02])
    return figure.update_layout(showlegend=True, legend_traceorder="normal")


def turnover(trading: TradingSummary) -> Figure:
    figure = time_figure(height=220).update_xaxes(type="linear", tickformat="d")
    figure.add_bar(
        x=[year.year for year in trading.turnover],
        y=list(trading.turnover.values()),
        customdata=list(trading.costs.values()),
        marker={"color": COLOURS[0], "line_width": 0},
        hovertemplate="%{y:.1f} times equity, costing %{customdata:.2%}<extra></extra>",
    )
    return figure.update_yaxes(title="Traded, times equity")


def regimes(backtest: Backtest) -> Figure:
    """A buy-and-hold, over a band of colour for each of the strategy's regimes."""
    figure, dates, hold = time_figure(height=320), backtest.dates, backtest.holds[0]
    shades = ramp(REGIME_COLOURS, len(backtest.regimes))
    for shade, (label, within) in zip(shades, backtest.regimes.items(), strict=False):
        changes = np.unique([0, *(np.flatnonzero(np.diff(within)) + 1), len(dates) - 1])
        band = {"line": {"shape": "hv", "width": 0, "color": GREY}, "fill": "tozeroy", "fillcolor": shade}
        add_line(
            figure, f"{label} ({within.mean():.0%})", dates[changes], 1.0 * within[changes], hoverinfo="skip", **band
        )
    add_line(figure, hold.name, dates, np.cumprod(1 + hold.returns), line={"color": INK, "width": 1.2}, yaxis="y2")
    wealth_axis = LOG_GROWTH_AXIS | {"overlaying": "y", "showgrid": False}
    return figure.update_layout(
        yaxis={"visible": False, "range": [0, 1]}, yaxis2=wealth_axis, legend_traceorder="normal"
    )
