"""How commands print: results to standard output, and warnings and progress to standard error."""

import itertools
import json
import sys
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from opaque_ros.io.csv_writer import format_value

Record = Mapping[str, object]
"""One result, as a JSON object or a row of a CSV file."""

_SIGNIFICANT_DIGITS = 7
_LINE_WIDTH = 100


def json_line(record: Record) -> str:
    """Return a record as one line of JSON. It may hold NumPy scalars."""
    return json.dumps(record, default=lambda scalar: scalar.item()) + "\n"


def format_columns(rows: Sequence[Sequence[object]]) -> str:
    """Return rows as indented, left-aligned columns."""
    cells = [[format_value(_round_for_reading(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in itertools.zip_longest(*cells, fillvalue="")]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join(f"  {line}" for line in lines)


def wrap_paragraph(text: str) -> str:
    return textwrap.fill(text, _LINE_WIDTH, break_on_hyphens=False)


def print_warnings(*candidates: str | None) -> list[str]:
    """Print the warnings that are not empty or None, and return them."""
    warnings = list(filter(None, candidates))
    for warning in warnings:
        print(f"opaque: warning: {warning}", file=sys.stderr)
    return warnings


def announce_written(what: str, path: Path) -> None:
    """Say where an output was written, after any results that are still buffered."""
    sys.stdout.flush()
    print(f"Wrote {what} to {path}", file=sys.stderr)


def _round_for_reading(value: object) -> object:
    """Shorten a float's fraction, and keep all of its whole part."""
    if not isinstance(value, float):
        return value
    whole_digits = len(f"{abs(value):.0f}")
    return float(f"{value:.{max(_SIGNIFICANT_DIGITS, whole_digits)}g}")
