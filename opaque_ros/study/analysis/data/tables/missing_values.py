"""Refuses a table while a number in it looks like a code for "no value", and the user has not said
whether it is.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from opaque_ros.study.analysis.data.tables.numerals import parse
from opaque_ros.study.analysis.data.tables.spreadsheet import SheetRow, ask_which

_CODE = re.compile(r"-?(9+(\.9+)?|9+[5-8]|66|77|88|(\d)\3\3+)|-([178]|1000+)")
"""The codes of survey archives and statistics packages, such as -99, 999, 98, -77 and -1."""
_NINES = re.compile(r"-?99+(\.9+)?")
"""The commonest of them."""
_ONE_DIGIT = 10
_ENOUGH_TO_JUDGE = 10
"""So many other values show what a column is like."""
_SEVEN_POINTS = range(1, 8)


def refuse_codes(
    rows: Sequence[SheetRow], columns: Collection[str], *, may_be_negative: bool = False
) -> None:
    """Raise `InputError` for a usual code that stands out from the other values of these columns,
    taken together.

    With `may_be_negative`, as for rewards, a small negative number does not stand out by its sign
    alone.
    """
    cells = [
        (row, column, value)
        for row in rows
        for column in columns
        if (value := row.number(column)) is not None
    ]
    codes = _standing_out(Counter(value for _, _, value in cells), may_be_negative)
    doubtful = [
        (row, column, value)
        for row, column, value in cells
        if value in codes and not row.is_value(column)
    ]
    if doubtful:
        row, column, value = doubtful[0]
        others = [value for _, _, value in cells if value not in codes] or [value]
        doubt = (
            f"{column} is {value:.12g}, a usual code for no value, and the others run from "
            f"{min(others):g} to "
        )
        named = (f"{value:.12g}" for _, _, value in doubtful)
        raise ask_which(
            row, f"{doubt}{max(others):g}", named, "it means no value", "it was measured"
        )


def codes_among_levels(levels: Iterable[str]) -> set[str]:
    """The levels of a factor that look like codes: any among words, and a long one far from other
    numbers.
    """
    numerals = {level: parse(level) for level in levels}
    values = {
        level: numeral.value for level, numeral in numerals.items() if numeral and not numeral.label
    }
    if any(level[:1].isalpha() for level in numerals):
        return {level for level, value in values.items() if _is_code(value)}
    codes = _standing_out(Counter(values.values()), may_be_negative=True)
    return {
        level
        for level, value in values.items()
        if value in codes and _NINES.fullmatch(f"{value:.12g}")
    }


def _standing_out(counts: Counter[float], may_be_negative: bool) -> set[float]:
    codes = set(filter(_is_code, counts))
    # A code of one digit is a likely score too, and so counts towards the spread of the others.
    ordinary = Counter(
        {
            value: count
            for value, count in counts.items()
            if value not in codes or abs(value) < _ONE_DIGIT
        }
    )
    while True:
        others = {
            code: Counter({value: n for value, n in ordinary.items() if value != code})
            for code in codes
        }
        fitting = {
            code
            for code in codes
            if not _stands_out(code, counts[code], others[code], may_be_negative)
        }
        if not fitting:
            return codes
        # Scores of 96 and 97 make one of 98 likelier.
        ordinary |= Counter({code: counts[code] for code in fitting})
        codes -= fitting


def _stands_out(code: float, count: int, others: Counter[float], may_be_negative: bool) -> bool:
    if not others:
        return False
    low, high = min(others), max(others)
    distance = max(low - code, code - high)
    spread = max(high - low, abs(high) / 10)
    if distance >= spread:
        return True
    if code <= -_ONE_DIGIT and code < 2 * min(low, 0):
        return True
    if code < 0:
        measured = [value for value in others if value >= 0 or not _is_code(value)]
        follows_on = code == -1 and min(measured, default=0) == 0 and high < _ONE_DIGIT
        if not (may_be_negative or follows_on) and min(measured, default=-1) >= 0:
            return True
    is_known = others.total() >= _ENOUGH_TO_JUDGE
    if code == 9:
        return is_known and all(value in _SEVEN_POINTS for value in others)
    if not _NINES.fullmatch(f"{code:.12g}"):
        return False
    is_only_whole = code.is_integer() and not any(value.is_integer() for value in others)
    is_heaped = code != 99 and count > 2 * max(others.values())
    return distance >= spread / 4 or (is_known and (is_only_whole or is_heaped))


def _is_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.12g}"))
