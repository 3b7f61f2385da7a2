"""Several trials over the dates that they share: their figures, curves and correlations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from rdco_assets.core.units import Dates, Floats
from rdco_assets.core.words import marked
from rdco_assets.report.charts import LOG_GROWTH_AXIS, add_line, curve_style, numbered_style, time_figure
from rdco_assets.report.figure import Figure
from rdco_assets.report.sheet_content import TearSheet
from rdco_assets.validation.diagnostics.performance import FLAT, Performance, underwater

# Over fewer shared bars than a quarter's, a ratio or a correlation says nothing.
LEAST_BARS = 63
# More than this cannot be told apart in a chart.
MOST_COMPARED = 12


@dataclass(frozen=True, eq=False)
class Column:
    """One trial on the shared dates. `number` is its place among the page's sheets, from 0."""

    number: int
    sheet: TearSheet
    returns: Floats
    residuals: Floats
    performance: Performance

    @property
    def name(self) -> str:
        return f"{self.number + 1}. {marked(self.sheet.result.strategy, self.sheet.synthetic)}"


@dataclass(frozen=True, eq=False)
class SideBySide:
    """`is_cut` if some trial has more dates than these."""

    dates: Dates
    columns: Sequence[Column]
    is_cut: bool

    @classmethod
    def of(cls, sheets: Sequence[TearSheet]) -> "SideBySide | None":
        """None unless two of them ran, and share enough dates."""
        ran = [(number, sheet, sheet.backtest) for number, sheet in enumerate(sheets) if sheet.backtest]
        if len(ran) < 2 or len(dates := reduce(np.intersect1d, (own.dates for *_, own in ran))) < LEAST_BARS:
            return None
        columns = []
        for number, sheet, own in ran:
            shared = np.isin(own.dates, dates)
            returns, residuals = own.returns[shared], own.measurement.residuals(own.returns, own.benchmarks)[shared]
            performance = Performance.of(returns, own.benchmarks.factors.cash[shared], dates)
            columns.append(Column(number, sheet, returns, residuals, performance))
        return cls(dates, columns, any(len(own.dates) > len(dates) for *_, own in ran))

    def correlations(self, *, residual: bool) -> list[list[float | None]]:
        """None beside a series that never varies."""
        series = [column.residuals if residual else column.returns for column in self.columns]
        return [
            [float(np.corrcoef(row, other)[0, 1]) if min(row.std(), other.std()) > FLAT else None for other in series]
            for row in series
        ]

    def growth(self) -> Figure:
        figure = time_figure(height=420)
        for column in self.columns:
            add_line(figure, column.name, self.dates, np.cumprod(1 + column.returns), **numbered_style(column.number))
        if first := self.columns[0].sheet.backtest:
            index = next(curve for curve in first.holds if curve.role == "index")
            wealth = np.cumprod(1 + index.returns[np.isin(first.dates, self.dates)])
            add_line(figure, index.name, self.dates, wealth, **curve_style(index))
        return figure.update_yaxes(**LOG_GROWTH_AXIS)

    def drawdown(self) -> Figure:
        figure = time_figure(height=280)
        for column in self.columns:
            add_line(figure, column.name, self.dates, underwater(column.returns), **numbered_style(column.number))
        return figure.update_yaxes(title="Fall from the peak", tickformat=".0%", hoverformat=".1%")
