"""The page of `rdco judge`: the answer, the funnel, heat maps and the best variants' tear sheets."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rdco_assets.core.units import Dates, Floats
from rdco_assets.report import surface_charts
from rdco_assets.report.charts import add_line, curve_style, growth_chart, time_figure
from rdco_assets.report.figure import Figure
from rdco_assets.report.pages import fill
from rdco_assets.report.sheet_content import Curve
from rdco_assets.validation.diagnostics.performance import Performance, underwater
from rdco_assets.validation.outside import wording
from rdco_assets.validation.outside.gates import TITLES, Opinion, VariantReport

MOST_SHEETS = 10
MOST_ROWS = 200
# A map is drawn for each pair among this many parameters, those with the most values.
MOST_AXES = 3
MOST_SQUARES = 20_000

Value = str | float


@dataclass(frozen=True, eq=False)
class HeatMap:
    """The slice through the best variant, whose other parameters are `held`. With one parameter, `down` is empty."""

    across: str
    down: str
    held: dict[str, Value]
    squares: dict[tuple[Value, Value], VariantReport]

    @property
    def columns(self) -> list[Value]:
        return sorted({column for column, _ in self.squares}, key=_numbers_first)

    @property
    def rows(self) -> list[Value]:
        return sorted({row for _, row in self.squares}, key=_numbers_first)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A variant on its own dates. `curves` are its own, and then the first benchmark's."""

    report: VariantReport
    dates: Dates
    curves: list[Curve]
    cash: Floats
    per_year: float

    @classmethod
    def of(cls, opinion: Opinion, report: VariantReport) -> "Sheet":
        backtests = opinion.backtests
        has = np.isfinite(returns := backtests.returns[report.column])
        held = [Curve(name, "index", (own + backtests.cash)[has], None) for name, own in backtests.factors.items()]
        curves = [Curve(report.name, "trial", returns[has], None), *held[:1]]
        return cls(report, backtests.dates[has], curves, backtests.cash[has], backtests.per_year)

    @property
    def performance(self) -> list[Performance]:
        return [Performance.of(curve.returns, self.cash, self.dates, self.per_year) for curve in self.curves]

    @property
    def growth(self) -> Figure:
        return growth_chart(self.dates, self.curves).update_layout(showlegend=True)

    @property
    def drawdown(self) -> Figure:
        figure = time_figure(height=240)
        for curve in reversed(self.curves):
            add_line(figure, curve.name, self.dates, underwater(curve.returns), **curve_style(curve))
        return figure.update_yaxes(title="Fall from the peak", tickformat=".0%", hoverformat=".1%")


def render_opinion(opinion: Opinion, title: str, warnings: list[str]) -> str:
    best = opinion.reports[0]
    shown = [report for report in opinion.reports[:MOST_SHEETS] if report.measurement.sharpe is not None]
    return fill(
        "opinion.html",
        value_text,
        opinion=opinion,
        title=title,
        warnings=warnings,
        wording=wording,
        titles=TITLES,
        rows=opinion.reports[:MOST_ROWS],
        heat_maps=list(heat_maps(opinion)),
        sheets=[Sheet.of(opinion, report) for report in shown],
        luck_chart=surface_charts.trial_sharpes([report.dsr for report in opinion.reports]),
        walk_chart=surface_charts.walk_forward([best.confirmation], best.searched),
    )


def heat_maps(opinion: Opinion) -> Iterator[HeatMap]:
    params = opinion.backtests.params
    centre = params[opinion.reports[0].column]
    counts = {name: len({own.get(name) for own in params}) for name in centre}
    axes = sorted((name for name in centre if counts[name] > 1), key=lambda name: -counts[name])[:MOST_AXES]
    for across, down in list(combinations(axes, 2)) or [(name, "") for name in axes]:
        held = {name: value for name, value in centre.items() if name not in (across, down) and counts[name] > 1}
        squares = {
            (own[across], own.get(down, "")): report
            for report in reversed(opinion.reports)
            if across in (own := params[report.column]) and held.items() <= own.items()
        }
        found = HeatMap(across, down, held, squares)
        if len(squares) > 1 and len(found.columns) * len(found.rows) <= MOST_SQUARES:
            yield found


def value_text(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def _numbers_first(value: Value) -> tuple[bool, Value]:
    return isinstance(value, str), value
