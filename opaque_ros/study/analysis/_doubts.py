"""Finds numbers in a table that look like a code for "no value"."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from opaque_ros.study.analysis.spreadsheet import Row

_CODE = re.compile(r"-?(9+(\.9+)?|9+[5-8]|66|77|88|(\d)\3\3+)|-([178]|1000+)")
"""The codes of survey archives and statistics packages, such as -99, 999, 98, -77 and -1."""
_PLAUSIBLE = 10
"""A code of one digit is a likely score too, and so counts towards the spread of the others."""
_LINES_NAMED = 5


def suspected_codes(rows: Sequence[Row], numeric: Iterable[str], named: Iterable[str]) -> Iterator[str]:
    """A warning for each usual code in a `named` column, or further from a `numeric` one's values than they spread."""
    for column in numeric:
        lines = _lines_by_value(rows, column)
        ordinary = {value for value in lines if abs(value) < _PLAUSIBLE or not _is_code(value)}
        for value in filter(_is_code, lines):
            others = ordinary - {value}
            low, high = min(others, default=0.0), max(others, default=0.0)
            if others and max(low - value, value - high) >= high - low:
                yield _warning(
                    column, f"{value:.12g}", lines[value], f"far from its other values ({low:g} to {high:g})"
                )
    for column in named:
        coded = defaultdict(list)
        for row in rows:
            if _CODE.fullmatch(row.text(column)):
                coded[row.text(column)].append(row.line)
        yield from (_warning(column, code, found, "which is no name") for code, found in coded.items())


def _lines_by_value(rows: Sequence[Row], column: str) -> dict[float, list[int]]:
    lines = defaultdict(list)
    for row in rows:
        if (value := row.number(column)) is not None:
            lines[value].append(row.line)
    return lines


def _is_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.12g}"))


def lines_named(lines: Sequence[int]) -> str:
    more = f" and {len(lines) - _LINES_NAMED} more" if len(lines) > _LINES_NAMED else ""
    return ", ".join(f"line {line}" for line in lines[:_LINES_NAMED]) + more


def _warning(column: str, code: str, lines: list[int], why: str) -> str:
    remedy = f"It counts as it stands; if it means no value, add --missing {code}"
    return f"{lines_named(lines)}: {column} is {code}, {why}. {remedy}"
