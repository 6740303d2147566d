"""Detects numbers such as -99 that are probably codes for a missing value.

Such a number is never dropped or kept on a guess. The table is refused until the user names the
number with `--missing` or `--value`. Words such as NA need no guess: `spreadsheet` reads those, and
the codes that the user names, as missing.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from opaque_ros.study.analysis.data.tables.numerals import parse_numeral
from opaque_ros.study.analysis.data.tables.spreadsheet import SheetRow

_USUAL_CODE = re.compile(r"-?(9+(\.9+)?|9+[5-8]|66|77|88|(\d)\3\3+)|-([178]|1000+)")
"""The codes of survey archives and statistics packages, such as -99, 999, 98, -77 and -1."""
_ALL_NINES = re.compile(r"-?99+(\.9+)?")
"""The commonest of them, which need less evidence."""
_TWO_DIGITS = 10
_MIN_VALUES_TO_JUDGE = 10
_SEVEN_POINT_SCALE = range(1, 8)


def refuse_undeclared_codes(
    rows: Sequence[SheetRow], columns: Collection[str], *, may_be_negative: bool = False
) -> None:
    """Raise `InputError` for a usual code that is an outlier among these columns' values.

    Args:
        may_be_negative: whether negative values are to be expected, as they are in rewards.
    """
    cells = []
    for row in rows:
        for column in columns:
            if (value := row.number(column)) is not None:
                cells.append((row, column, value))
    counts = Counter(value for _, _, value in cells)
    codes = _outlying_codes(counts, may_be_negative)
    undeclared = [
        (row, column, value)
        for row, column, value in cells
        if value in codes and not row.is_declared_value(column)
    ]
    if not undeclared:
        return
    row, column, code = undeclared[0]
    others = [value for value in counts if value not in codes] or [code]
    raise row.ambiguity_error(
        f"{column} is {_as_text(code)}, a usual code for no value, and the others run from "
        f"{min(others):g} to {max(others):g}",
        [_as_text(value) for _, _, value in undeclared],
        missing_if="it means no value",
        value_if="it was measured",
    )


def codes_among_levels(levels: Collection[str]) -> set[str]:
    """Return the levels of a factor that look like codes.

    Among words, that is any usual code. Among numbers, it is only an outlying run of nines.
    """
    numbers = {}
    for level in levels:
        numeral = parse_numeral(level)
        if numeral and not numeral.label:
            numbers[level] = numeral.value
    if any(level[:1].isalpha() for level in levels):
        codes = _usual_codes(numbers.values())
    else:
        outlying = _outlying_codes(Counter(numbers.values()), may_be_negative=True)
        codes = {code for code in outlying if _ALL_NINES.fullmatch(_as_text(code))}
    return {level for level, value in numbers.items() if value in codes}


def _outlying_codes(counts: Counter[float], may_be_negative: bool) -> set[float]:
    suspects = _usual_codes(counts)
    # A code of one digit is a likely score too, so it counts towards the spread of the values.
    accepted = {value for value in counts if value not in suspects or abs(value) < _TWO_DIGITS}
    while True:
        cleared = set()
        for code in suspects:
            others = Counter({value: counts[value] for value in accepted if value != code})
            if not _is_outlier(code, counts[code], others, may_be_negative):
                cleared.add(code)
        if not cleared:
            return suspects
        # Once scores of 96 and 97 are accepted, one of 98 is plausible too.
        accepted |= cleared
        suspects -= cleared


def _is_outlier(code: float, count: int, others: Counter[float], may_be_negative: bool) -> bool:
    """Whether a code that occurs `count` times does not fit among the other values."""
    if not others:
        return False
    low, high = min(others), max(others)
    distance = max(low - code, code - high)
    spread = max(high - low, abs(high) / 10)
    is_far_below_zero = code <= -_TWO_DIGITS and code < 2 * min(low, 0)
    if distance >= spread or is_far_below_zero:
        return True
    if code < 0 and not may_be_negative and _is_the_wrong_sign(code, others):
        return True

    has_enough_values = others.total() >= _MIN_VALUES_TO_JUDGE
    if code == 9:
        return has_enough_values and all(value in _SEVEN_POINT_SCALE for value in others)
    if not _ALL_NINES.fullmatch(_as_text(code)):
        return False
    is_only_integer = code.is_integer() and not any(value.is_integer() for value in others)
    is_heaped = code != 99 and count > 2 * max(others.values())
    return distance >= spread / 4 or (has_enough_values and (is_only_integer or is_heaped))


def _is_the_wrong_sign(code: float, others: Collection[float]) -> bool:
    """Whether a negative code stands among values of which only other codes are negative."""
    codes = _usual_codes(value for value in others if value < 0)
    measured = [value for value in others if value not in codes]
    if not measured or min(measured) < 0:
        return False
    continues_a_small_scale = code == -1 and min(measured) == 0 and max(others) < _TWO_DIGITS
    return not continues_a_small_scale


def _usual_codes(values: Iterable[float]) -> set[float]:
    return {value for value in values if _USUAL_CODE.fullmatch(_as_text(value))}


def _as_text(value: float) -> str:
    return f"{value:.12g}"
