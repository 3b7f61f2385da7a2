"""A small picture with one pair of axes, drawn by Pillow. Matplotlib takes a second to load and draw five."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from rdco_assets.core.units import Floats
from rdco_assets.report.ticks import Axis

WIDTH, HEIGHT = 630, 288
RIGHT, BOTTOM = WIDTH - 40, HEIGHT - 26
# It is drawn this many times as large and then shrunk, which smooths the lines.
ZOOM = 2
FONT_PIXELS = 12
LINE_PIXELS = 16
KEY_PIXELS = 22
LONGEST_LABEL = 70
BLACK = "#000000"


@dataclass(frozen=True)
class Stroke:
    """`dash` is the length in pixels of each dash and gap, or 0 for a solid line."""

    colour: str
    dash: int = 0


class Canvas:
    """Its methods take values on the axes. The legend lies above them, and pushes them down if it is long."""

    def __init__(self, title: str, x: Axis, y: Axis, legend: Mapping[str, Stroke]) -> None:
        self._image = Image.new("RGB", (WIDTH * ZOOM, HEIGHT * ZOOM), "white")
        self._pen, self._x, self._y = ImageDraw.Draw(self._image), x, y
        self._write(title, 12, 14, "lm")
        self._top = self._draw_legend(legend)
        self._left = min(20 + max((_width(label) for _, label in y.ticks), default=0), WIDTH * 0.6)
        self._stroke([(self._left, self._top), (self._left, BOTTOM), (RIGHT, BOTTOM)], Stroke(BLACK), 1)
        for value, label in x.ticks:
            across, _ = self._pixel(value, y.low)
            self._stroke([(across, BOTTOM), (across, BOTTOM + 4)], Stroke(BLACK), 1)
            self._write(label, across, BOTTOM + 13, "mm")
        for value, label in y.ticks:
            _, down = self._pixel(x.low, value)
            self._stroke([(self._left - 4, down), (self._left, down)], Stroke(BLACK), 1)
            self._write(label, self._left - 8, down, "rm")

    def box(self, xs: tuple[float, float], ys: tuple[float, float], colour: str) -> None:
        corners = self._pixels(xs, ys) * ZOOM
        self._pen.rectangle([*corners.min(axis=0), *corners.max(axis=0)], colour)

    def line(self, xs: ArrayLike, ys: ArrayLike, stroke: Stroke) -> None:
        """Points that are not finite are left out."""
        points = self._pixels(xs, ys)
        self._stroke(points[np.isfinite(points).all(axis=1)], stroke)

    def mark(self, x: float, stroke: Stroke) -> None:
        self.line([x, x], [self._y.low, self._y.high], stroke)

    def label(self, text: str, x: float, y: float) -> None:
        """To the right of the point."""
        across, down = self._pixel(x, y)
        self._write(text, across + 4, down, "lm")

    def png(self) -> bytes:
        self._image.reduce(ZOOM).save(content := BytesIO(), "PNG", compress_level=3)
        return content.getvalue()

    def _draw_legend(self, legend: Mapping[str, Stroke]) -> float:
        """Returns where the axes can start. Entries that would take over half the picture are left out."""
        across, down = 12.0, 2.0 * LINE_PIXELS
        for name, stroke in legend.items():
            length = KEY_PIXELS + 6 + _width(name)
            if across > 12 and across + length > WIDTH:
                across, down = 12, down + LINE_PIXELS
            if down > HEIGHT / 2:
                return down
            self._stroke([(across, down), (across + KEY_PIXELS, down)], stroke)
            self._write(name, across + KEY_PIXELS + 6, down, "lm")
            across += length + 16
        return down + LINE_PIXELS * bool(legend)

    def _pixels(self, xs: ArrayLike, ys: ArrayLike) -> Floats:
        across = self._left + self._x.share(xs) * (RIGHT - self._left)
        return np.column_stack([across, BOTTOM - self._y.share(ys) * (BOTTOM - self._top)])

    def _pixel(self, x: float, y: float) -> list[float]:
        point: list[float] = self._pixels([x], [y])[0].tolist()
        return point

    def _stroke(self, points: ArrayLike, stroke: Stroke, pixels: float = 1.5) -> None:
        """A dashed line runs straight from the first point to the last, and a lone point is a dot."""
        path = np.asarray(points, np.float64) * ZOOM
        pieces: Iterable[Floats] = [path]
        if len(path) == 1:
            self._pen.circle(path[0].tolist(), 2 * ZOOM, stroke.colour)
        elif stroke.dash and len(path):
            dashes = math.ceil(math.dist(path[0], path[-1]) / (2 * stroke.dash * ZOOM))
            pieces = np.linspace(path[0], path[-1], 2 * dashes).reshape(-1, 2, 2)
        for piece in pieces:
            self._pen.line(piece.ravel().tolist(), stroke.colour, round(pixels * ZOOM))

    def _write(self, text: str, across: float, down: float, anchor: str) -> None:
        self._pen.text((across * ZOOM, down * ZOOM), _shortened(text), BLACK, _font(), anchor)


def _shortened(text: str) -> str:
    return " ".join(text.split())[:LONGEST_LABEL]


def _width(text: str) -> float:
    return _font().getlength(_shortened(text)) / ZOOM


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The one that Matplotlib ships, as Pillow's own has few letters beyond ASCII."""
    spec = find_spec("matplotlib")
    path = Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf" if spec and spec.origin else None
    if path and path.exists():
        return ImageFont.truetype(path, FONT_PIXELS * ZOOM, layout_engine=ImageFont.Layout.BASIC)
    return ImageFont.load_default(FONT_PIXELS * ZOOM)
