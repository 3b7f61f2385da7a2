"""Fills an HTML template. A page has its script inside it, and users' text is escaped."""

from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from rdco_assets.core.words import counted, listed


def fill(template: str, *helpers: Callable[..., object], **values: object) -> str:
    """The template can call each of `helpers` by its name."""
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    named = {helper.__name__: helper for helper in (counted, listed, embed, *helpers)}
    return environment.get_template(template).render(plotly=Markup(get_plotlyjs()), **named, **values)


def embed(figure: Figure, div_id: str | None = None) -> Markup:
    config = {"displayModeBar": False, "responsive": True}
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config=config, div_id=div_id))
