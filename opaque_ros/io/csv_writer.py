"""Writes CSV text that R, pandas and JASP read as it is, and that a spreadsheet never executes.

A cell may hold text, a number, a boolean (`true` or `false`), None (empty), or a tuple or list of
these (joined by spaces). Text that a spreadsheet would run as a formula gets a leading apostrophe.
"""

import csv
import functools
import io
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence

_FORMULA_SIGNS = ("=", "+", "-", "@")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
"""R and pandas end a cell at a NUL, and UTF-8 cannot encode half of a surrogate pair."""


def csv_text(
    header: Iterable[str],
    rows: Iterable[Iterable[object]],
    *,
    float_format: str = ".12g",
    line_end: str = "\r\n",
) -> str:
    """Return a table as CSV. By default, floats have 12 digits, which hides rounding error."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=line_end)
    writer.writerow(_cell(name, float_format) for name in header)
    writer.writerows([_cell(value, float_format) for value in row] for row in rows)
    return text.getvalue()


def records_csv(records: Sequence[Mapping[str, object]]) -> str:
    """Return records that share their keys as CSV, with every digit and Unix line ends."""
    rows = (record.values() for record in records)
    return csv_text(records[0], rows, float_format="", line_end="\n")


def format_value(value: object, float_format: str = "") -> str:
    """Return the text of one cell, before any protection against formulas."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return format(value, float_format)
    if isinstance(value, (tuple, list)):
        return " ".join(format_value(item, float_format) for item in value)
    return str(value)


def _cell(value: object, float_format: str) -> str:
    if isinstance(value, str):
        return text_cell(value)
    text = format_value(value, float_format)
    return text if _is_numeric(value) else text_cell(text)


def _is_numeric(value: object) -> bool:
    if isinstance(value, (tuple, list)):
        return all(map(_is_numeric, value))
    return isinstance(value, (float, int, numbers.Real))


@functools.lru_cache(maxsize=4096)  # Most of a long table's text recurs.
def text_cell(text: str) -> str:
    """Return text as it is written to a cell."""
    text = _UNWRITABLE.sub("\N{REPLACEMENT CHARACTER}", text)
    is_formula = text.lstrip().startswith(_FORMULA_SIGNS) and not _NEGATIVE_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text
