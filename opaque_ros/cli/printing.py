import itertools
import json
import sys
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from opaque_ros.io.csv_writer import format_value

Record = Mapping[str, object]
_DIGITS_SHOWN = 7


def print_warnings(*doubts: str | None) -> list[str]:
    """Print and return the warnings that there are."""
    warnings = list(filter(None, doubts))
    for warning in warnings:
        print(f"opaque: warning: {warning}", file=sys.stderr)
    return warnings


def json_line(report: Record) -> str:
    return json.dumps(report, default=lambda number: number.item()) + "\n"


def format_columns(rows: Sequence[Sequence[object]]) -> str:
    cells = [[format_value(_shortened(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in itertools.zip_longest(*cells, fillvalue="")]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def wrap_paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False)


def announce_written(what: str, path: Path) -> None:
    sys.stdout.flush()
    print(f"Wrote {what} to {path}", file=sys.stderr)


def _shortened(value: object) -> object:
    """A number with no more of its fraction than a reader wants. JSON and CSV keep every digit."""
    if not isinstance(value, float):
        return value
    whole_digits = len(f"{abs(value):.0f}")
    return float(f"{value:.{max(_DIGITS_SHOWN, whole_digits)}g}")
