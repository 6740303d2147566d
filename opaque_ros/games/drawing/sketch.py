"""A small SVG canvas with a legend. Lengths are in pixels, measured from the top left."""

import base64
import io
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError

Point: TypeAlias = tuple[float, float]
Locate: TypeAlias = Callable[[Any], Point]
"""Gives the pixel at which a state lies."""

ACTION_COLOUR = "#ff9f1c"
"""Reserved for the policy's action."""
PERSON_COLOUR = "#d9b8ff"
"""Reserved for the person's move."""
ROBOT_COLOUR = "#2f7df6"
GAIN_COLOUR = "#2fb36b"
LOSS_COLOUR = "#e5483a"
TEXT_COLOUR = "#1b2330"
MUTED_COLOUR = "#566174"
BACKGROUND_COLOUR = "#eef1f6"
WHITE = "#fff"

LABEL_SIZE = 12
"""The smallest font size that can be read on a phone."""
SWATCH_SIZE = 48
"""The side of the sketch on which a legend entry is drawn."""

_LETTER_WIDTH = 0.56
"""An average letter's width, as a fraction of the font size."""
_BASELINE_DROP = 0.35
"""From the middle of a line of text to its baseline, as a fraction of the font size."""
_BANNER_HEIGHT = 24
_ARROWHEAD_LENGTH = 13
_TEAM_RADIUS = 9
_CAR_LENGTH = 40
"""The length at which a car's outline is defined."""

# A legend is laid out at this width, and then scaled to the width of its picture.
_LEGEND_WIDTH = 320
_LEGEND_MARGIN = 6
_LEGEND_ROW_HEIGHT = 31
_LEGEND_SWATCH_SIZE = 28
_LEGEND_FONT_SIZE = 12

_ARROW = "arrow"
_SVG_NAME = re.compile(r"[A-Za-z][A-Za-z0-9:-]*")
_RUNS_CODE = re.compile(r"(.*:)?(script|foreignobject|on\w+)", re.IGNORECASE)


@dataclass(frozen=True)
class Wording:
    """How a drawing writes names and numbers, in a study's language.

    Attributes:
        names: what to show in place of a game's own names and labels.
        range_text: a range of an axis, with `{axis}`, `{low}` and `{high}` to fill in.
    """

    names: Mapping[str, str] = field(default_factory=dict)
    decimal_mark: str = "."
    range_text: str = "{axis} = {low} to {high}"

    def name(self, name: str) -> str:
        return self.names.get(name, name)

    def number(self, value: float) -> str:
        return f"{value:.6g}".replace(".", self.decimal_mark).replace("-", "−")

    def signed(self, value: float) -> str:
        return f"+{self.number(value)}" if value > 0 else self.number(value)

    def span(self, axis: str, low: float, high: float) -> str:
        if low == high:
            return f"{axis} = {self.number(low)}"
        text = self.range_text.replace("{low}", self.number(low))
        return text.replace("{high}", self.number(high)).replace("{axis}", axis)


ENGLISH = Wording()


class Shape(NamedTuple):
    """An SVG element or an `arrow`, which is kept as its ends so that it interpolates well."""

    tag: str
    text: str
    attributes: tuple[tuple[str, str], ...]

    def markup(self) -> str:
        if self.tag == _ARROW:
            return _arrow_markup(dict(self.attributes))
        opening = self.tag + "".join(f' {key}="{escape(value)}"' for key, value in self.attributes)
        return f"<{opening}>{escape(self.text)}</{self.tag}>" if self.text else f"<{opening}/>"


def text_width(text: str, size: float) -> float:
    """About how wide a line of text is at a font size."""
    return _LETTER_WIDTH * size * len(text)


class Sketch:
    """An SVG picture, on which later shapes cover earlier ones.

    Lengths are in pixels from the top left, and colours are CSS colours. Extra keyword arguments
    become SVG attributes, with `_` standing for `-`. Pages show the result as an image, in which a
    browser runs no script and fetches nothing.

    Attributes:
        height: a drawing that needs more room, or less, may change it.
    """

    def __init__(
        self,
        width: float = 320,
        height: float = 240,
        background: str = BACKGROUND_COLOUR,
        wording: Wording = ENGLISH,
    ) -> None:
        self.width = width
        self.height = height
        self.background = background
        self.wording = wording
        self.shapes: list[Shape] = []
        self.legend: dict[str, Sketch] = {}

    def shape(self, tag: str, text: str = "", **attributes: str | float) -> None:
        """Add any SVG element. Its text and attribute values stay text.

        Raises:
            InputError: for a malformed name, or one that stands for code.
        """
        values = {key.replace("_", "-"): _svg_value(value) for key, value in attributes.items()}
        for name in (tag, *values):
            if not _SVG_NAME.fullmatch(name) or _RUNS_CODE.fullmatch(name):
                raise InputError(f"a sketch cannot have the element or attribute {name[:80]!r}")
        self.shapes.append(Shape(tag, _svg_value(text), tuple(values.items())))

    def box(
        self, x: float, y: float, width: float, height: float, fill: str, **style: str | float
    ) -> None:
        """Draw a rectangle from its top left corner."""
        self.shape("rect", "", x=x, y=y, width=width, height=height, fill=fill, **style)

    def circle(self, x: float, y: float, radius: float, fill: str, **style: str | float) -> None:
        """Draw a circle around a point."""
        self.shape("circle", "", cx=x, cy=y, r=radius, fill=fill, **style)

    def line(
        self,
        points: Iterable[Point],
        colour: str = TEXT_COLOUR,
        width: float = 2,
        **style: str | float,
    ) -> None:
        """Draw straight lines through points."""
        listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        style = {"stroke_linecap": "round", "stroke_linejoin": "round", **style}
        self.shape(
            "polyline", "", points=listed, fill="none", stroke=colour, stroke_width=width, **style
        )

    def team(self, x: float, y: float) -> None:
        """Mark where the team is with a ring, which leaves what is under it in view."""
        ring = x, y, _TEAM_RADIUS, ROBOT_COLOUR
        self.circle(*ring, fill_opacity=0.25, stroke=ROBOT_COLOUR, stroke_width=3)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 12,
        fill: str = TEXT_COLOUR,
        max_width: float | None = None,
    ) -> None:
        """Draw a line of text centred on a point, cut short to fit `max_width` or the picture."""
        text = self.wording.name(str(text))
        max_letters = max(int((max_width or self.width) / (_LETTER_WIDTH * size)), 2)
        if len(text) > max_letters:
            text = text[: max_letters - 1] + "…"
        self.shape("text", text, x=x, y=y + _BASELINE_DROP * size, font_size=size, fill=fill)

    def fitted_x(self, x: float, text: str, size: float) -> float:
        """The x nearest to this one at which centred text stays inside the picture."""
        margin = min(text_width(text, size) / 2 + size / 2, self.width / 2)
        return min(max(x, margin), self.width - margin)

    def arrow(
        self, x: float, y: float, to_x: float, to_y: float, fill: str = ACTION_COLOUR
    ) -> None:
        """Draw a move as an arrow, or as a ring if it goes nowhere."""
        self.shape(_ARROW, x1=x, y1=y, x2=to_x, y2=to_y, fill=fill)

    def car(
        self, x: float, y: float, length: float, fill: str = ROBOT_COLOUR, heading: float = 0
    ) -> None:
        """Draw a car from above, centred on a point. `heading` is in degrees clockwise from up."""
        transform = f"{_pose(x, y, heading)} scale({length / _CAR_LENGTH:.2f})"
        self.box(-11, -20, 22, _CAR_LENGTH, fill, rx=7, stroke=TEXT_COLOUR, transform=transform)
        windows = "M-8-10H8L6-3H-6ZM-6 10H6L7 15H-7Z"
        self.shape("path", d=windows, fill="#dff0ff", transform=transform)

    def banner(self, action: str) -> None:
        """Write the action's name along the bottom."""
        self.box(0, self.height - _BANNER_HEIGHT, self.width, _BANNER_HEIGHT, ACTION_COLOUR)
        self.text(self.width / 2, self.height - _BANNER_HEIGHT / 2, action, 14)

    def explain(self, label: str, background: str = BACKGROUND_COLOUR) -> "Sketch":
        """Add `label` to the legend, once, and return a 48-pixel square to draw its symbol on."""
        self.legend[label] = Sketch(SWATCH_SIZE, SWATCH_SIZE, background, self.wording)
        return self.legend[label]

    @property
    def has_legend(self) -> bool:
        """Whether `explain` has been called."""
        return bool(self.legend)

    def uri(self) -> str:
        """Return the picture, with its legend below it, as a `data:` URI."""
        content, height = self._markup(), self.height
        if self.has_legend:
            (legend, legend_height), scale = self._draw_legend(), self.width / _LEGEND_WIDTH
            content += _group(legend, 0, height, scale)
            height += round(scale * legend_height)
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg"'
            f' width="{self.width:g}" height="{height:g}" viewBox="0 0 {self.width:g} {height:g}"'
            f' font-family="sans-serif" text-anchor="middle">{content}</svg>'
        )
        return _data_uri("svg+xml", svg.encode())

    def _markup(self) -> str:
        ground = Sketch()
        ground.box(0, 0, self.width, self.height, self.background)
        return "".join(shape.markup() for shape in (*ground.shapes, *self.shapes))

    def _draw_legend(self) -> tuple[str, float]:
        """The legend's markup and height. It has two columns, then a row for each long label."""
        symbols = {self.wording.name(label): symbol for label, symbol in self.legend.items()}
        column_width = _LEGEND_WIDTH // 2
        indent = _LEGEND_SWATCH_SIZE + _LEGEND_MARGIN
        room = column_width - _LEGEND_MARGIN - indent
        short = [label for label in symbols if text_width(label, _LEGEND_FONT_SIZE) <= room]
        rows = [short[start : start + 2] for start in range(0, len(short), 2)]
        rows += [[label] for label in symbols if label not in short]

        legend = Sketch(_LEGEND_WIDTH, 2 * _LEGEND_MARGIN + _LEGEND_ROW_HEIGHT * len(rows), WHITE)
        markup = legend._markup()
        for row, labels in enumerate(rows):
            for column, label in enumerate(labels):
                x = _LEGEND_MARGIN + column_width * column
                y = _LEGEND_MARGIN + _LEGEND_ROW_HEIGHT * row
                legend.shape(
                    "text",
                    label,
                    x=x + indent,
                    y=y + _LEGEND_SWATCH_SIZE / 2 + _BASELINE_DROP * _LEGEND_FONT_SIZE,
                    font_size=_LEGEND_FONT_SIZE,
                    text_anchor="start",
                )
                markup += _group(symbols[label]._markup(), x, y, _LEGEND_SWATCH_SIZE / SWATCH_SIZE)
                markup += legend.shapes[-1].markup()
        return markup, legend.height


def png_uri(pixels: NDArray[np.uint8]) -> str:
    """Return an RGB image, indexed [row, column, channel] from 0 to 255, as a `data:` URI."""
    from matplotlib.image import imsave  # Importing it takes longer than briefing most games.

    file = io.BytesIO()
    imsave(file, np.ascontiguousarray(pixels), format="png")
    return _data_uri("png", file.getvalue())


def _arrow_markup(arrow: Mapping[str, str]) -> str:
    try:
        x, y, to_x, to_y = (float(arrow[key]) for key in ("x1", "y1", "x2", "y2"))
        fill = arrow["fill"]
    except (KeyError, ValueError):
        raise InputError("an arrow needs the numbers x1, y1, x2 and y2, and a fill") from None
    sketch, length = Sketch(), math.hypot(to_x - x, to_y - y)
    if length < 1:
        sketch.shape("circle", cx=x, cy=y, r=14, fill="none", stroke=fill, stroke_width=4)
    else:
        shaft = length - min(_ARROWHEAD_LENGTH, 0.6 * length)
        outline = f"M0 -3H{shaft:.1f}V-8L{length:.1f} 0L{shaft:.1f} 8V3H0Z"
        pose = _pose(x, y, math.degrees(math.atan2(to_y - y, to_x - x)))
        sketch.shape("path", d=outline, fill=fill, stroke=TEXT_COLOUR, transform=pose)
    return sketch.shapes[0].markup()


def _data_uri(image_format: str, content: bytes) -> str:
    return f"data:image/{image_format};base64,{base64.b64encode(content).decode()}"


def _group(markup: str, x: float, y: float, scale: float) -> str:
    return f'<g transform="translate({x:g} {y:g}) scale({scale:g})">{markup}</g>'


def _pose(x: float, y: float, degrees: float) -> str:
    return f"translate({x:.1f} {y:.1f}) rotate({degrees:.0f})"


def _svg_value(value: str | float) -> str:
    if isinstance(value, str):
        return "".join(letter if letter.isprintable() else " " for letter in value)
    return f"{round(value, 2) + 0.0:g}"
