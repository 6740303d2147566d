"""A small SVG picture, in pixels from the top left."""

import base64
import io
import math
from html import escape

import numpy as np
from numpy.typing import NDArray

ACTION = "#ff9f1c"
"""The colour of the policy's action, and of nothing else."""
INK = "#1b2330"
QUIET = "#566174"
PAPER = "#eef1f6"
ROBOT = "#2f7df6"
ASPHALT = "#4a515e"
GRASS = "#a9cf9b"
PERSON = "#d9b8ff"
"""The colour of the person's move, and of nothing else."""

_LETTER_WIDTH = 0.56  # of the font's size, on average
_SAMPLE_SIDE = 48
# A legend is laid out at this width, and scaled to its picture's.
_LEGEND_WIDTH = 320
_LEGEND_MARGIN, _LEGEND_ROW, _LEGEND_SAMPLE, _LEGEND_FONT = 6, 31, 28, 12


class Sketch:
    """Shapes in the order drawn. Keyword arguments are SVG attributes, with `_` for `-`."""

    def __init__(self, width: float = 320, height: float = 240, ground: str = PAPER) -> None:
        self.width, self.height = width, height
        self._shapes: list[str] = []
        self._legend: dict[str, Sketch] = {}
        self.box(0, 0, width, height, ground)

    def shape(self, tag: str, words: str = "", **attributes: str | float) -> None:
        """Any SVG element. Its words and attributes stay text."""
        written = "".join(
            f' {name.replace("_", "-")}="{_written(value)}"' for name, value in attributes.items()
        )
        self._shapes.append(
            f"<{tag}{written}>{_written(words)}</{tag}>" if words else f"<{tag}{written}/>"
        )

    def box(
        self, x: float, y: float, width: float, height: float, fill: str, **style: str | float
    ) -> None:
        """A rectangle from its top left corner."""
        self.shape("rect", "", x=x, y=y, width=width, height=height, fill=fill, **style)

    def text(
        self, x: float, y: float, words: str, size: float = 12, fill: str = INK, room: float = 0
    ) -> None:
        """One line centred on a point, cut short where it would be wider than `room`, by default
        the picture.
        """
        most = max(int((room or self.width) / (_LETTER_WIDTH * size)), 2)
        words = words if len(words) <= most else words[: most - 1] + "…"
        self.shape("text", words, x=x, y=y + 0.35 * size, font_size=size, fill=fill)

    def arrow(self, x: float, y: float, to_x: float, to_y: float, fill: str = ACTION) -> None:
        """A move, which by default is the policy's, or a ring where it stays put."""
        length = math.hypot(to_x - x, to_y - y)
        if length < 1:
            self.shape("circle", cx=x, cy=y, r=14, fill="none", stroke=fill, stroke_width=4)
            return
        neck = length - min(13, 0.6 * length)
        outline = f"M0 -3H{neck:.1f}V-8L{length:.1f} 0L{neck:.1f} 8V3H0Z"
        turn = math.degrees(math.atan2(to_y - y, to_x - x))
        self.shape("path", d=outline, fill=fill, stroke=INK, transform=_placed(x, y, turn))

    def car(self, x: float, y: float, length: float, fill: str = ROBOT, heading: float = 0) -> None:
        """A car from above, centred on a point. `heading` is in degrees, clockwise from up."""
        place = f"{_placed(x, y, heading)} scale({length / 40:.2f})"
        self.box(-11, -20, 22, 40, fill, rx=7, stroke=INK, transform=place)
        self.shape("path", d="M-8-10H8L6-3H-6ZM-6 10H6L7 15H-7Z", fill="#dff0ff", transform=place)

    def banner(self, action: str) -> None:
        """The action's name, along the bottom."""
        self.box(0, self.height - 24, self.width, 24, ACTION)
        self.text(self.width / 2, self.height - 12, action, 14)

    def explain(self, words: str, ground: str = PAPER) -> "Sketch":
        """Add `words` to the legend, once.

        Draw what they mean on the sketch returned, which is 48 pixels square.
        """
        self._legend[words] = Sketch(_SAMPLE_SIDE, _SAMPLE_SIDE, ground)
        return self._legend[words]

    @property
    def has_legend(self) -> bool:
        return bool(self._legend)

    def uri(self) -> str:
        """The picture, above its legend, as a `data:` URI."""
        shapes, height = "".join(self._shapes), self.height
        if self.has_legend:
            legend, scale = self._drawn_legend(), self.width / _LEGEND_WIDTH
            shapes += legend._placed_at(0, height, scale)
            height += round(scale * legend.height)
        size = f'width="{self.width:g}" height="{height:g}" viewBox="0 0 {self.width:g} {height:g}"'
        head = (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif"'
            ' text-anchor="middle">'
        )
        return _uri("svg+xml", f"{head}{shapes}</svg>".encode())

    def _drawn_legend(self) -> "Sketch":
        """In two columns. Words that are too long for one come last, each in a row of its own."""
        half, indent = _LEGEND_WIDTH // 2, _LEGEND_SAMPLE + _LEGEND_MARGIN
        most_letters = (half - _LEGEND_MARGIN - indent) / (_LETTER_WIDTH * _LEGEND_FONT)
        short = [words for words in self._legend if len(words) <= most_letters]
        rows = [short[first : first + 2] for first in range(0, len(short), 2)]
        rows += [[words] for words in self._legend if words not in short]
        legend = Sketch(_LEGEND_WIDTH, 2 * _LEGEND_MARGIN + _LEGEND_ROW * len(rows), "#fff")
        for row, entries in enumerate(rows):
            for column, words in enumerate(entries):
                x, y = _LEGEND_MARGIN + half * column, _LEGEND_MARGIN + _LEGEND_ROW * row
                legend._shapes.append(
                    self._legend[words]._placed_at(x, y, _LEGEND_SAMPLE / _SAMPLE_SIDE)
                )
                baseline = y + _LEGEND_SAMPLE / 2 + 0.35 * _LEGEND_FONT
                legend.shape(
                    "text",
                    words,
                    x=x + indent,
                    y=baseline,
                    font_size=_LEGEND_FONT,
                    text_anchor="start",
                )
        return legend

    def _placed_at(self, x: float, y: float, scale: float) -> str:
        return f'<g transform="translate({x:g} {y:g}) scale({scale:g})">{"".join(self._shapes)}</g>'


def png_uri(pixels: NDArray[np.uint8]) -> str:
    """An RGB image, indexed [row, column, channel], as a `data:` URI."""
    from matplotlib.image import imsave  # slower to load than most games are to brief

    file = io.BytesIO()
    imsave(file, np.ascontiguousarray(pixels), format="png")
    return _uri("png", file.getvalue())


def _uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _placed(x: float, y: float, degrees: float) -> str:
    return f"translate({x:.1f} {y:.1f}) rotate({degrees:.0f})"


def _written(value: str | float) -> str:
    if isinstance(value, str):
        return escape("".join(letter if letter.isprintable() else " " for letter in value))
    return f"{round(value, 2) + 0.0:g}"
