"""CSV text that R, pandas and JASP read as it is, and in which a spreadsheet finds no formula."""

import csv
import functools
import io
import re
from collections.abc import Iterable, Sequence

_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
"""R and pandas end a cell at a NUL, and UTF-8 has no half of a surrogate pair."""
_NEGATIVE = re.compile(r"-\d+(\.\d+)?")


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(_cell, header))
    cell = functools.lru_cache(maxsize=None, typed=True)(
        _cell
    )  # Most cells recur. By type, as True equals 1.
    writer.writerows(map(cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        value = _UNWRITABLE.sub("\ufffd", value)
        is_formula = value.lstrip().startswith(("=", "+", "-", "@")) and not _NEGATIVE.fullmatch(
            value
        )
        return f"'{value}" if is_formula else value
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else value
