"""A chart as the plain data that plotly.js draws. Plotly's own classes take most of a report's time to validate it."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

Properties = dict[str, Any]

# These have an underscore of their own. In any other name, `marker_color` means `{"marker": {"color": ...}}`.
_WHOLE_NAMES = ("paper_bgcolor", "plot_bgcolor")
_WHOLE_NUMBERS = (np.int8, np.int16, np.int32)


class Figure:
    """Its methods take what those of `plotly.graph_objects.Figure` take, and give the same JSON."""

    def __init__(self, layout: Mapping[str, object]) -> None:
        self.data: list[Properties] = []
        self.layout = _nested(layout)

    def add_scatter(self, **trace: object) -> None:
        self.data.append(_nested(trace) | {"type": "scatter"})

    def add_bar(self, **trace: object) -> None:
        self.data.append(_nested(trace) | {"type": "bar"})

    def add_shape(self, **shape: object) -> None:
        self.layout.setdefault("shapes", []).append(_nested(shape))

    def update_layout(self, **changes: object) -> Self:
        _merge(self.layout, _nested(changes, is_update=True))
        return self

    def update_xaxes(self, **changes: object) -> Self:
        return self.update_layout(xaxis=changes)

    def update_yaxes(self, **changes: object) -> Self:
        return self.update_layout(yaxis=changes)

    def to_plotly_json(self) -> Properties:
        return {"data": [dict(trace) for trace in self.data], "layout": self.layout}


def _nested(properties: Mapping[str, object], *, is_update: bool = False) -> Properties:
    """Plotly sorts the names of a new object, and keeps the order of an update's."""
    nested: Properties = {}
    for name, value in properties.items() if is_update else sorted(properties.items()):
        first, _, rest = (name, "", "") if name in _WHOLE_NAMES else name.partition("_")
        _merge(nested, {first: _plain(first, {rest: value} if rest else value, is_update)})
    return nested


def _merge(into: Properties, changes: Properties) -> None:
    for name, value in changes.items():
        if isinstance(value, dict) and isinstance(into.get(name), dict):
            _merge(into[name], value)
        else:
            into[name] = value


def _plain(name: str, value: object, is_update: bool) -> object:
    if isinstance(value, Mapping):
        return _nested(value, is_update=is_update)
    if name == "title":
        return {"text": value}
    if isinstance(value, np.ndarray) and value.size and value.dtype.kind in "fi":
        return _typed_array(value)
    return value


def _typed_array(values: np.ndarray) -> Properties:
    """Numbers as their bytes. plotly.js reads no 64-bit integers."""
    if values.dtype.kind == "i":
        values = next(small for dtype in _WHOLE_NUMBERS if ((small := values.astype(dtype)) == values).all())
    return {"dtype": f"{values.dtype.kind}{values.itemsize}", "bdata": b64encode(values.tobytes()).decode()}
