"""Fills an HTML template. A page has its scripts and data inside it, and users' text is escaped."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup, escape
from plotly.offline import get_plotlyjs
from plotly.utils import PlotlyJSONEncoder

from rdco_assets.core.figures import spell, spell_percent, spell_probability, spell_sharpe
from rdco_assets.core.words import counted, listed
from rdco_assets.report.figure import Figure
from rdco_assets.validation.diagnostics.performance import period_returns

NOTEBOOK_PIXELS = 900


def fill(template: str, *helpers: Callable[..., object], **values: object) -> str:
    """The template can call each of `helpers` by its name."""
    charts = _Charts()
    words = (counted, listed, spell, spell_percent, spell_probability, spell_sharpe, prose)
    common = (*words, period_returns, as_json, charts.embed)
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    environment.globals |= {helper.__name__: helper for helper in (*common, *helpers)}
    return environment.get_template(template).render(plotly=Markup(get_plotlyjs()), chart_data=charts.data, **values)


def in_a_frame(html: str, title: str) -> str:
    """For a notebook, so that the page's styles and the notebook's leave each other alone."""
    style = f"width: 100%; height: {NOTEBOOK_PIXELS}px; border: 0"
    return f'<iframe title="{title}" style="{style}" srcdoc="{escape(html)}"></iframe>'


def prose(text: str) -> Markup:
    """A message as HTML, with what it has in backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def as_json(value: object) -> Markup:
    """For a script element, which no text in it can close."""
    return htmlsafe_json_dumps(value, cls=PlotlyJSONEncoder, separators=(",", ":"))


@dataclass
class _Charts:
    """A page's figures, for `charts.js` to draw. Many share dates and benchmarks, so each series is kept once."""

    figures: list[object] = field(default_factory=list)
    series: list[object] = field(default_factory=list)
    places: dict[bytes | str, int] = field(default_factory=dict)

    def embed(self, figure: Figure) -> Markup:
        plain = figure.to_plotly_json()
        for trace in plain["data"]:
            trace |= {axis: self._place(trace[axis]) for axis in ("x", "y")}
        self.figures.append(plain)
        element = Markup('<div class="chart" data-figure="{}" style="min-height: {}px"></div>')
        return element.format(len(self.figures) - 1, plain["layout"]["height"])

    def data(self) -> Markup:
        return as_json({"figures": self.figures, "series": self.series})

    def _place(self, values: object) -> int:
        key = values.tobytes() if isinstance(values, np.ndarray) else json.dumps(values, cls=PlotlyJSONEncoder)
        if key not in self.places:
            self.places[key] = len(self.series)
            is_dates = isinstance(values, np.ndarray) and values.dtype.kind == "M"
            self.series.append(np.datetime_as_string(np.asarray(values), unit="D").tolist() if is_dates else values)
        return self.places[key]
