"""Plain text for people: numbers and lists in sentences, aligned columns and wrapped paragraphs."""

import itertools
import textwrap
from collections.abc import Sequence

from opaque_ros.io.csv_writer import format_value


def rounded_score(score: float) -> float:
    """To the three decimals that people are shown, and never -0."""
    return round(score, 3) + 0.0


def points(score: float) -> str:
    """A score with its unit, such as "1 point" or "-12.371 points"."""
    score = rounded_score(score)
    unit = "point" if abs(score) == 1 else "points"
    return f"{score:g} {unit}"


def counted(count: int, noun: str) -> str:
    """Such as "1 game" or "1,200 games"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Sequence[str], joint: str = "and", *, serial_comma: bool = False) -> str:
    """Such as "red, green and blue" or, with the `serial_comma`, "red, green, and blue"."""
    if len(items) <= 2:
        return f" {joint} ".join(items)
    comma = "," if serial_comma else ""
    return f"{', '.join(items[:-1])}{comma} {joint} {items[-1]}"


_SIGNIFICANT_DIGITS = 7
_LINE_WIDTH = 100


def format_columns(rows: Sequence[Sequence[object]]) -> str:
    """Return rows as indented, left-aligned columns."""
    cells = [[format_value(_round_for_reading(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in itertools.zip_longest(*cells, fillvalue="")]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join(f"  {line}" for line in lines)


def wrap_paragraph(text: str) -> str:
    return textwrap.fill(text, _LINE_WIDTH, break_on_hyphens=False)


def _round_for_reading(value: object) -> object:
    """Shorten a float's fraction, and keep all of its whole part."""
    if not isinstance(value, float):
        return value
    whole_digits = len(f"{abs(value):.0f}")
    return float(f"{value:.{max(_SIGNIFICANT_DIGITS, whole_digits)}g}")
