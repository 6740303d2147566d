"""A small SVG canvas with a legend. Lengths are in pixels, measured from the top left."""

import base64
import io
import math
from html import escape

import numpy as np
from numpy.typing import NDArray

ACTION_COLOUR = "#ff9f1c"
"""Reserved for the policy's action."""
PERSON_COLOUR = "#d9b8ff"
"""Reserved for the person's move."""
ROBOT_COLOUR = "#2f7df6"
TEXT_COLOUR = "#1b2330"
MUTED_COLOUR = "#566174"
BACKGROUND_COLOUR = "#eef1f6"
WHITE = "#fff"

SWATCH_SIZE = 48
"""The side of the sketch on which a legend entry is drawn."""

_LETTER_WIDTH = 0.56
"""An average letter's width, as a fraction of the font size."""
_BASELINE_DROP = 0.35
"""From the middle of a line of text to its baseline, as a fraction of the font size."""
_BANNER_HEIGHT = 24
_ARROWHEAD_LENGTH = 13
_CAR_LENGTH = 40
"""The length at which a car's outline is defined."""

# A legend is laid out at this width, and then scaled to the width of its picture.
_LEGEND_WIDTH = 320
_LEGEND_MARGIN = 6
_LEGEND_ROW_HEIGHT = 31
_LEGEND_SWATCH_SIZE = 28
_LEGEND_FONT_SIZE = 12


class Sketch:
    """An SVG picture, on which later shapes cover earlier ones.

    Lengths are in pixels from the top left, and colours are CSS colours. Extra keyword arguments
    become SVG attributes, with `_` standing for `-`.
    """

    def __init__(
        self, width: float = 320, height: float = 240, background: str = BACKGROUND_COLOUR
    ) -> None:
        self.width = width
        self.height = height
        self._elements: list[str] = []
        self._legend: dict[str, Sketch] = {}
        self.box(0, 0, width, height, background)

    def shape(self, tag: str, text: str = "", **attributes: str | float) -> None:
        """Add any SVG element. Its text and attribute values are escaped."""
        opening = tag + "".join(
            f' {name.replace("_", "-")}="{_svg_value(value)}"' for name, value in attributes.items()
        )
        self._elements.append(f"<{opening}>{_svg_value(text)}</{tag}>" if text else f"<{opening}/>")

    def box(
        self, x: float, y: float, width: float, height: float, fill: str, **style: str | float
    ) -> None:
        """Draw a rectangle from its top left corner."""
        self.shape("rect", "", x=x, y=y, width=width, height=height, fill=fill, **style)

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
        max_letters = max(int((max_width or self.width) / (_LETTER_WIDTH * size)), 2)
        if len(text) > max_letters:
            text = text[: max_letters - 1] + "…"
        self.shape("text", text, x=x, y=y + _BASELINE_DROP * size, font_size=size, fill=fill)

    def arrow(
        self, x: float, y: float, to_x: float, to_y: float, fill: str = ACTION_COLOUR
    ) -> None:
        """Draw a move as an arrow, or as a ring if it goes nowhere."""
        length = math.hypot(to_x - x, to_y - y)
        if length < 1:
            self.shape("circle", cx=x, cy=y, r=14, fill="none", stroke=fill, stroke_width=4)
            return
        shaft = length - min(_ARROWHEAD_LENGTH, 0.6 * length)
        outline = f"M0 -3H{shaft:.1f}V-8L{length:.1f} 0L{shaft:.1f} 8V3H0Z"
        degrees = math.degrees(math.atan2(to_y - y, to_x - x))
        self.shape("path", d=outline, fill=fill, stroke=TEXT_COLOUR, transform=_pose(x, y, degrees))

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
        self._legend[label] = Sketch(SWATCH_SIZE, SWATCH_SIZE, background)
        return self._legend[label]

    @property
    def has_legend(self) -> bool:
        """Whether `explain` has been called."""
        return bool(self._legend)

    def uri(self) -> str:
        """Return the picture, with its legend below it, as a `data:` URI."""
        content, height = "".join(self._elements), self.height
        if self.has_legend:
            legend, scale = self._draw_legend(), self.width / _LEGEND_WIDTH
            content += legend._as_group(0, height, scale)
            height += round(scale * legend.height)
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg"'
            f' width="{self.width:g}" height="{height:g}" viewBox="0 0 {self.width:g} {height:g}"'
            f' font-family="sans-serif" text-anchor="middle">{content}</svg>'
        )
        return _data_uri("svg+xml", svg.encode())

    def _draw_legend(self) -> "Sketch":
        """Lay the legend out in two columns. Longer labels come last, each in a whole row."""
        column_width = _LEGEND_WIDTH // 2
        indent = _LEGEND_SWATCH_SIZE + _LEGEND_MARGIN
        max_letters = (column_width - _LEGEND_MARGIN - indent) / (_LETTER_WIDTH * _LEGEND_FONT_SIZE)
        short = [label for label in self._legend if len(label) <= max_letters]
        rows = [short[start : start + 2] for start in range(0, len(short), 2)]
        rows += [[label] for label in self._legend if label not in short]

        legend = Sketch(_LEGEND_WIDTH, 2 * _LEGEND_MARGIN + _LEGEND_ROW_HEIGHT * len(rows), WHITE)
        for row, labels in enumerate(rows):
            for column, label in enumerate(labels):
                x = _LEGEND_MARGIN + column_width * column
                y = _LEGEND_MARGIN + _LEGEND_ROW_HEIGHT * row
                swatch = self._legend[label]._as_group(x, y, _LEGEND_SWATCH_SIZE / SWATCH_SIZE)
                legend._elements.append(swatch)
                legend.shape(
                    "text",
                    label,
                    x=x + indent,
                    y=y + _LEGEND_SWATCH_SIZE / 2 + _BASELINE_DROP * _LEGEND_FONT_SIZE,
                    font_size=_LEGEND_FONT_SIZE,
                    text_anchor="start",
                )
        return legend

    def _as_group(self, x: float, y: float, scale: float) -> str:
        transform = f"translate({x:g} {y:g}) scale({scale:g})"
        return f'<g transform="{transform}">{"".join(self._elements)}</g>'


def png_uri(pixels: NDArray[np.uint8]) -> str:
    """Return an RGB image, indexed [row, column, channel] from 0 to 255, as a `data:` URI."""
    from matplotlib.image import imsave  # Importing it takes longer than briefing most games.

    file = io.BytesIO()
    imsave(file, np.ascontiguousarray(pixels), format="png")
    return _data_uri("png", file.getvalue())


def _data_uri(image_format: str, content: bytes) -> str:
    return f"data:image/{image_format};base64,{base64.b64encode(content).decode()}"


def _pose(x: float, y: float, degrees: float) -> str:
    return f"translate({x:.1f} {y:.1f}) rotate({degrees:.0f})"


def _svg_value(value: str | float) -> str:
    if isinstance(value, str):
        return escape("".join(letter if letter.isprintable() else " " for letter in value))
    return f"{round(value, 2) + 0.0:g}"
