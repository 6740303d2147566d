"""Reads numbers as people write them: with either decimal mark, with grouped thousands, or with a
scale's label.
"""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.errors import InputError

DECIMAL_MARKS = {"point": ".", "comma": ","}
LARGEST = 1e100
"""Sums of squares of larger numbers would overflow."""

_SIGNS = str.maketrans("−－＋．，", "--+.,")
_PLAIN = re.compile(r"[-+]?(\d+(?P<mark>[.,])?\d*|(?P<first>[.,])\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<group>[.,'’\s])\d{3}((?P=group)\d{3})*((?!(?P=group))(?P<mark>[.,])\d+)?"
)
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[.,])\d{3}")
_POINT, _LABEL = r"(?P<number>[-+]?\d+)", r"(?P<label>[^\W\d_][^\d]*?)"
_LABELLED = [
    re.compile(pattern)
    for pattern in (
        rf"{_POINT}\s*[(\[（]\s*{_LABEL}[)\]）]",
        rf"{_POINT}\s*[-–—=:.)]\s*{_LABEL}",
        rf"{_POINT}\s+(?![a-zµ]){_LABEL}",  # A word in lower case may be a unit, as in "2 min".
        rf"{_LABEL}\s*[(\[（]{_POINT}[)\]）]",
        rf"{_LABEL}\s*(?:[=:\n]|\s[-–—]\s)\s*{_POINT}",
    )
]
_NO_ANSWER = re.compile(
    r"\b(n[./]?a\b|(don.?t|do not|can.?t|cannot) (know|say|tell)|not"
    r" (applicable|asked|answered)|does not apply"
    r"|(prefer|rather) not|no (answer|response|opinion)|refus|declin|skip|missing|exclud|invalid)",
    re.IGNORECASE,
)
_LARGEST_SCALE_POINT = 100
_NINES = (99, 999)
"""These are likelier to be codes for no value than a sign of how large a column's numbers are."""


class StoredNumber(str):
    """A workbook's own number as text. Its point can only be a decimal point."""


class Numeral(NamedTuple):
    """A cell's number, where any ambiguous mark is taken as decimal.

    Attributes:
        decimal: its decimal mark, if it has one.
        group: the mark between its thousands, if it has one.
        is_ambiguous: whether `decimal` could also be a `group`, as in 1.084.
        label: the words beside a scale's point.
    """

    value: float
    decimal: str = ""
    group: str = ""
    is_ambiguous: bool = False
    label: str = ""


@functools.lru_cache(maxsize=65_536, typed=True)
def parse(cell: str) -> Numeral | None:
    """None for what is no finite number."""
    text = cell.translate(_SIGNS)
    if match := _PLAIN.fullmatch(text):
        value = float(text.replace(",", "."))
        is_ambiguous = bool(_AMBIGUOUS.fullmatch(text)) and not isinstance(cell, StoredNumber)
        return (
            Numeral(value, match["mark"] or match["first"] or "", "", is_ambiguous)
            if math.isfinite(value)
            else None
        )
    if match := _GROUPED.fullmatch(text):
        return Numeral(
            float(text.replace(match["group"], "").replace(",", ".")),
            match["mark"] or "",
            match["group"],
        )
    for pattern in _LABELLED:
        if match := pattern.fullmatch(text):
            return Numeral(float(match["number"]), label=match["label"].strip().casefold())
    return None


@dataclass(frozen=True)
class NumberFormat:
    """How to read the cells of one column that do not speak for themselves.

    Attributes:
        decimals, groups: the marks that are known to be decimal marks, and to stand between
        thousands.
        scale_labels: the labels that each go with one point of a rating scale.
    """

    decimals: frozenset[str]
    groups: frozenset[str]
    scale_labels: frozenset[str]

    def read(self, cell: str, *, is_value: bool = False) -> float:
        """`is_value` is the user's word that the cell is no code.

        Raises `InputError`, to follow the column's name.
        """
        numeral, shown = parse(cell), cell[:60]
        if numeral and numeral.label and _NO_ANSWER.search(numeral.label) and not is_value:
            code = f"{numeral.value:.0f}"
            raise InputError(
                f"{shown!r} seems to be no answer; add --missing {code} if so, or else --value "
                f"{code}"
            )
        if numeral is None or (numeral.label and numeral.label not in self.scale_labels):
            raise InputError(
                f"must be a number, found {shown!r}; write the number that it stands for in the "
                "file or, only if it stands for no value, name it with --missing"
            )
        if numeral.is_ambiguous and numeral.decimal in self.groups:
            return float(round(numeral.value * 1000))
        if numeral.is_ambiguous and numeral.decimal not in self.decimals:
            mark, other = ("point", "comma") if numeral.decimal == "." else ("comma", "point")
            raise InputError(
                f"{shown!r} could have a decimal {mark} or a thousands separator; add --decimal "
                f"{mark} if it is {numeral.value:g}, or --decimal {other} if it is "
                f"{numeral.value * 1000:.0f}"
            )
        if (
            numeral.decimal in self.groups and not isinstance(cell, StoredNumber)
        ) or numeral.group in self.decimals:
            raise InputError(
                f"{shown!r} does not have the decimal mark that --decimal or its column gives; "
                "correct it"
            )
        if abs(numeral.value) > LARGEST:
            raise InputError(
                f"{shown} is past the limit of {LARGEST:g}; use a larger unit, or name it with "
                "--missing"
            )
        return numeral.value


def format_of(
    cells: Collection[str], *, decimal: str = "", is_european: bool = False
) -> NumberFormat:
    """What a column's different cells show of how it was written.

    Args:
        decimal: the user's word on the decimal mark, as a key of `DECIMAL_MARKS`.
        is_european: whether the file looks as if it came from where a point stands between
        thousands.
    """
    numerals = [numeral for numeral in map(parse, cells) if numeral]
    labels = _scale_labels(numerals)
    if decimal:
        mark = frozenset(DECIMAL_MARKS[decimal])
        return NumberFormat(mark, frozenset(DECIMAL_MARKS.values()) - mark, labels)
    proven = {numeral.decimal for numeral in numerals if not numeral.is_ambiguous} - {""}
    groups = {numeral.group for numeral in numerals}.intersection(DECIMAL_MARKS.values()) - proven
    if len(proven) > 1 or _jumps_at_a_thousand(numerals, is_proven=bool(proven)):
        decimals = set()
    else:
        decimals = proven or (set() if is_european else {"."})
    return NumberFormat(frozenset(decimals - groups), frozenset(groups), labels)


def _jumps_at_a_thousand(numerals: Collection[Numeral], *, is_proven: bool) -> bool:
    """Whether there are numbers such as 887 beside those such as 1.084, which as 1084 would be of
    their size.
    """
    ambiguous = [abs(numeral.value) for numeral in numerals if numeral.is_ambiguous]
    others = [abs(numeral.value) for numeral in numerals if not numeral.is_ambiguous]
    largest_whole = max(
        (value for value in others if value.is_integer() and value not in _NINES), default=0
    )
    if not ambiguous:
        return False
    if not is_proven:
        return largest_whole >= min(100, 2 * max(ambiguous))
    # A program that took 1.100 for a decimal has saved it as 1.1, so a shorter fraction proves
    # nothing by itself.
    fractions = ambiguous + [value for value in others if not value.is_integer()]
    return min(fractions) >= 1 and largest_whole >= max(100, 10 * max(fractions))


def _scale_labels(numerals: Collection[Numeral]) -> frozenset[str]:
    """A rating scale has whole numbers.

    Words that go with several of them are a unit or a remark.
    """
    if not all(numeral.value.is_integer() for numeral in numerals):
        return frozenset()
    points = defaultdict(set)
    for numeral in numerals:
        if numeral.label and (
            abs(numeral.value) <= _LARGEST_SCALE_POINT or _NO_ANSWER.search(numeral.label)
        ):
            points[numeral.label].add(numeral.value)
    return frozenset(label for label, values in points.items() if len(values) == 1)
