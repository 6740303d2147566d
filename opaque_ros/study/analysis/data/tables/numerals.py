"""Parses numbers as people write them: 1,084.5, 1.084,5, 1 084 or "7 (Completely)"."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.data.measure import LARGEST_VALUE

DECIMAL_MARKS = {"point": ".", "comma": ","}

_ASCII_SIGNS = str.maketrans("−－＋．，", "--+.,")
_PLAIN = re.compile(r"[-+]?(\d+(?P<mark>[.,])?\d*|(?P<leading_mark>[.,])\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<thousands>[.,'’\s])\d{3}((?P=thousands)\d{3})*"
    r"((?!(?P=thousands))(?P<mark>[.,])\d+)?"
)
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

_POINT = r"(?P<number>[-+]?\d+)"
_LABEL = r"(?P<label>[^\W\d_][^\d]*?)"
_LABELLED_POINTS = (
    re.compile(rf"{_POINT}\s*[(\[（]\s*{_LABEL}[)\]）]"),  # 1 (Never)
    re.compile(rf"{_POINT}\s*[-–—=:.)]\s*{_LABEL}"),  # 1 = Never
    re.compile(rf"{_POINT}\s+(?![a-zµ]){_LABEL}"),  # 1 Never, but not a unit as in "2 min"
    re.compile(rf"{_LABEL}\s*[(\[（]{_POINT}[)\]）]"),  # Never (1)
    re.compile(rf"{_LABEL}\s*(?:[=:\n]|\s[-–—]\s)\s*{_POINT}"),  # Never: 1
)
_NON_RESPONSE = re.compile(
    r"\b(n[./]?a\b|(don.?t|do not|can.?t|cannot) (know|say|tell)|not (applicable|asked|answered)"
    r"|does not apply|(prefer|rather) not|no (answer|response|opinion)"
    r"|refus|declin|skip|missing|exclud|invalid)",
    re.IGNORECASE,
)
_MAX_SCALE_POINT = 100
_MAX_QUOTED_LENGTH = 60
_LIKELY_CODES = (99, 999)
"""These are more likely missing-value codes than a sign of how large a column's numbers are."""


class StoredNumber(str):
    """The text of a workbook's numeric cell. A point in it can only be a decimal point."""


class Numeral(NamedTuple):
    """A parsed cell.

    Attributes:
        value: the number, with any ambiguous mark taken as a decimal mark.
        is_ambiguous: whether the decimal mark could also separate thousands, as in 1.084.
        label: the words beside a point of a rating scale, in lower case.
    """

    value: float
    decimal_mark: str = ""
    thousands_mark: str = ""
    is_ambiguous: bool = False
    label: str = ""


@functools.lru_cache(maxsize=65_536, typed=True)
def parse_numeral(cell: str) -> Numeral | None:
    """Parse one cell by itself. Return None unless it is a finite number."""
    text = cell.translate(_ASCII_SIGNS)
    if match := _PLAIN.fullmatch(text):
        value = float(text.replace(",", "."))
        if not math.isfinite(value):
            return None
        is_ambiguous = bool(_AMBIGUOUS.fullmatch(text)) and not isinstance(cell, StoredNumber)
        mark = match["mark"] or match["leading_mark"] or ""
        return Numeral(value, mark, is_ambiguous=is_ambiguous)
    if match := _GROUPED.fullmatch(text):
        value = float(text.replace(match["thousands"], "").replace(",", "."))
        return Numeral(value, match["mark"] or "", match["thousands"])
    for pattern in _LABELLED_POINTS:
        if match := pattern.fullmatch(text):
            return Numeral(float(match["number"]), label=match["label"].strip().casefold())
    return None


@dataclass(frozen=True)
class NumberFormat:
    """What is known about how a column's numbers are written.

    Attributes:
        scale_labels: the labels that each belong to exactly one point of a rating scale.
    """

    decimal_marks: frozenset[str]
    thousands_marks: frozenset[str]
    scale_labels: frozenset[str]

    def read(self, cell: str, is_declared_value: bool = False) -> float:
        """Return a cell's number. `is_declared_value` says that `--value` names the cell.

        Raises:
            InputError: with a message that is meant to follow the column's name.
        """
        numeral, shown = parse_numeral(cell), cell[:_MAX_QUOTED_LENGTH]
        if numeral and _NON_RESPONSE.search(numeral.label) and not is_declared_value:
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
        if numeral.is_ambiguous:
            as_thousands = round(numeral.value * 1000)
            if numeral.decimal_mark in self.thousands_marks:
                return float(as_thousands)
            if numeral.decimal_mark in self.decimal_marks:
                return numeral.value
            mark, other = ("point", "comma") if numeral.decimal_mark == "." else ("comma", "point")
            raise InputError(
                f"{shown!r} could have a decimal {mark} or a thousands separator; add --decimal "
                f"{mark} if it is {numeral.value:g}, or --decimal {other} if it is {as_thousands}"
            )

        typed_mark = "" if isinstance(cell, StoredNumber) else numeral.decimal_mark
        if typed_mark in self.thousands_marks or numeral.thousands_mark in self.decimal_marks:
            raise InputError(
                f"{shown!r} does not have the decimal mark that --decimal or its column gives; "
                "correct it"
            )
        if abs(numeral.value) > LARGEST_VALUE:
            raise InputError(
                f"{shown} is past the limit of {LARGEST_VALUE:g}; use a larger unit, or name it "
                "with --missing"
            )
        return numeral.value


def infer_number_format(
    cells: Collection[str], *, decimal: str = "", is_european: bool = False
) -> NumberFormat:
    """Work out a column's format from its distinct cells.

    Args:
        decimal: the decimal mark that the user has named, as a key of `DECIMAL_MARKS`.
        is_european: whether the file seems to come from a locale where a point separates thousands.
    """
    numerals = [numeral for numeral in map(parse_numeral, cells) if numeral]
    # Words that go with several numbers, or with fractions, are a unit and not a scale's labels.
    points = defaultdict(set)
    if all(numeral.value.is_integer() for numeral in numerals):
        for value, *_, label in numerals:
            if label and (abs(value) <= _MAX_SCALE_POINT or _NON_RESPONSE.search(label)):
                points[label].add(value)
    labels = frozenset(label for label, values in points.items() if len(values) == 1)

    both_marks = frozenset(DECIMAL_MARKS.values())
    if decimal:
        named = frozenset(DECIMAL_MARKS[decimal])
        return NumberFormat(named, both_marks - named, labels)

    proven = both_marks & {numeral.decimal_mark for numeral in numerals if not numeral.is_ambiguous}
    thousands = (both_marks & {numeral.thousands_mark for numeral in numerals}) - proven
    if len(proven) > 1 or _jumps_at_a_thousand(numerals, has_proven_mark=bool(proven)):
        decimals = frozenset[str]()
    elif proven or is_european:
        decimals = proven
    else:
        decimals = frozenset(".")
    return NumberFormat(decimals - thousands, thousands, labels)


def _jumps_at_a_thousand(numerals: Collection[Numeral], *, has_proven_mark: bool) -> bool:
    """Whether numbers such as 887 stand beside ones such as 1.084, which would fit them as 1084."""
    ambiguous = [abs(numeral.value) for numeral in numerals if numeral.is_ambiguous]
    if not ambiguous:
        return False
    others = [abs(numeral.value) for numeral in numerals if not numeral.is_ambiguous]
    wholes = [value for value in others if value.is_integer() and value not in _LIKELY_CODES]
    largest_whole = max(wholes, default=0)
    if not has_proven_mark:
        return largest_whole >= min(100, 2 * max(ambiguous))
    # A program that took 1.100 for a decimal has saved it as 1.1, so a short fraction is no proof.
    fractions = ambiguous + [value for value in others if not value.is_integer()]
    return min(fractions) >= 1 and largest_whole >= max(100, 10 * max(fractions))
