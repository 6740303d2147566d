"""Checks what a table's cells stand for: ids, the levels of factors, and codes for no value.

It merges spellings of one label, and refuses summary rows, rounded ids and likely typos. A number
such as -99 is never dropped or kept on a guess: the table is refused until the user names it with
`--missing` or `--value`. Words such as NA need no guess, and `spreadsheet` reads them as missing.
"""

import difflib
import functools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from opaque_ros.study.analysis.data.tables.numerals import parse_numeral
from opaque_ros.study.analysis.data.tables.spreadsheet import SheetRow, is_missing_marker

RowsWithIds = Sequence[tuple[SheetRow, str]]
"""Rows, each with the id of its participant."""

_ASCII_PUNCTUATION = str.maketrans("‘’‐‑–—−", "''-----")
_INTEGER_AS_FLOAT = re.compile(r"(?P<integer>-?\d+)[.,](?!000$)0+")
"""Such as 1.0 or 1.00, but not 1.000, which may be a thousand."""
_ROUNDED_ID = re.compile(r"\d([.,]\d{1,9})?e\+[1-9]\d", re.IGNORECASE)
"""How Excel saves a number of twelve digits or more."""
_CODE_AS_ID = re.compile(r"-9+")

_SUMMARY_WORD = re.compile(
    r"\b(means?|averages?|avg|median|(sub)?totals?|sum|count|overall|variance"
    r"|std|st\.? ?dev|std_?dev|deviation|minimum|maximum)\b"
)
_SUMMARY_ABBREVIATION = re.compile(r"m|s\.?[de]\.?m?|n|min|max|var|all|\d+ ?%( ci)?")
"""These could also be someone's name or initials."""
_MAX_SUMMARY_LENGTH = 30
_SUMMARY_PROBLEM = "looks like a summary of other rows"

_MARKERS_THAT_MAY_BE_LEVELS = ("none", "nil", "null", "missing", "-")
"""As in "feedback: none", or the minus of a two-level design."""
_MAX_LEVELS_TO_SPELLCHECK = 500
_MAX_PEOPLE_WITH_TYPO = 2
_MIN_TYPO_SIMILARITY = 0.75
"""That of a four-letter word with one letter wrong."""
_ACCENT_OR_JOINER = re.compile(r"[\u0300-\u036f]|(?<=[^\W\d])[-_ ](?=\w)")
_USUAL_CODE = re.compile(r"-?(9+(\.9+)?|9+[5-8]|66|77|88|(\d)\3\3+)|-([178]|1000+)")
"""The codes of survey archives and statistics packages, such as -99, 999, 98, -77 and -1."""
_ALL_NINES = re.compile(r"-?99+(\.9+)?")
"""The commonest of them, which need less evidence."""
_TWO_DIGITS = 10
_MIN_VALUES_TO_JUDGE = 10
_SEVEN_POINT_SCALE = range(1, 8)


@functools.lru_cache(maxsize=65_536)
def normalize_label(label: str) -> str:
    """Remove differences of letter case, spacing and Unicode form, and the .0 of 1.0."""
    if not label.isascii():
        visible = "".join(letter for letter in label if unicodedata.category(letter) != "Cf")
        label = unicodedata.normalize("NFKC", visible).translate(_ASCII_PUNCTUATION)
    label = " ".join(label.casefold().split())
    match = _INTEGER_AS_FLOAT.fullmatch(label)
    return match["integer"] if match else label


def rows_with_ids(
    rows: Sequence[SheetRow], column: str, has_values: Callable[[SheetRow], bool] = lambda _: True
) -> list[tuple[SheetRow, str]]:
    """Pair each row with its id. Rows that are nobody's are left out once `--missing` names them.

    Raises:
        InputError: for a row with values whose id is empty, or may not be one person's.
    """
    ids = _unify_spellings([row.cell(column) for row in rows])
    paired = list(zip(rows, ids, strict=True))
    row_counts = Counter(name for row, name in paired if has_values(row))
    rounded = set(filter(_ROUNDED_ID.fullmatch, row_counts))
    for row, name in paired:
        if not name and has_values(row):
            raise row.error(f"{column} is empty; fill it in or, if the row is nobody's, delete it")
        if name in rounded:
            raise row.error(
                f"{column} {name} was rounded by a spreadsheet, so may be several people's; "
                "restore the ids"
            )

    placeholders = {
        name
        for name, count in row_counts.items()
        if count > 1 and (is_missing_marker(name) or _CODE_AS_ID.fullmatch(name))
    }
    remedies = {"missing_if": "nobody is known", "value_if": "it is one person's id"}
    refuse_undeclared(rows, column, placeholders, "may stand for several people", **remedies)

    # In any language, a few ids without a digit are summaries if they follow many that have one.
    names, numbered = list(row_counts), sum(map(_has_digit, row_counts))
    summaries = _summary_labels(names)
    words = {name for name in names[numbered:] if not is_missing_marker(name)}
    if all(map(_has_digit, names[:numbered])) and numbered > max(len(words), 2):
        summaries |= words
    refuse_undeclared(rows, column, summaries, _SUMMARY_PROBLEM, value_if="it is a person")

    suspect = placeholders | summaries
    return [
        (row, name)
        for row, name in paired
        if name and not (name in suspect and row.is_declared_missing(column))
    ]


def rows_as_participants(
    rows: Sequence[SheetRow], factors: Collection[str] = ()
) -> list[tuple[SheetRow, str]]:
    """Give each row of a table without ids an id of its own, such as "line 2".

    Raises:
        InputError: for a row whose first cell looks like the name of a summary.
    """
    column = next(iter(rows[0].cells))
    row_counts = Counter(row.cells.get(column, "") for row in rows)
    summaries = _summary_labels(list(row_counts))
    if column in factors:  # A label that recurs there is a level.
        summaries = {label for label in summaries if row_counts[label] == 1}
    refuse_undeclared(rows, column, summaries, _SUMMARY_PROBLEM, value_if="it is a person")
    return [
        (row, f"line {row.line}")
        for row in rows
        if not (row.cells.get(column) in summaries and row.is_declared_missing(column))
    ]


def read_levels(paired: RowsWithIds, column: str) -> list[str]:
    """Return each row's level of a factor, or "" where it is missing.

    Raises:
        InputError: for a level that may be a missing-value code, or a misspelling of another.
    """
    rows = [row for row, _ in paired]
    cells = ["" if row.is_declared_missing(column) else row.cell(column) for row in rows]
    levels = _unify_spellings(cells)
    people_at = defaultdict(set)
    for (_, name), level in zip(paired, levels, strict=True):
        people_at[level].add(name)

    markers = {level for level in people_at if _means_missing(level, people_at)}
    for index, row in enumerate(rows):
        if levels[index] in markers and not row.is_declared_value(column):
            levels[index] = ""
    present = {level: people_at[level] for level in dict.fromkeys(levels) if level}

    codes = _codes_among_levels(present)
    refuse_undeclared(rows, column, codes, "is a usual code for no value", value_if="it is a level")
    for level, intended in _likely_misspellings(present).items():
        row = rows[levels.index(level)]
        if not row.is_declared_value(column):
            problem = f"{column} {level!r} is much like {intended!r}"
            raise row.ambiguity_error(problem, [level], value_if="it is another level")
    return levels


def _unify_spellings(labels: Sequence[str]) -> list[str]:
    """Replace every label by its first spelling."""
    first: dict[str, str] = {}
    return [first.setdefault(normalize_label(label), label) for label in labels]


def refuse_undeclared(
    rows: Sequence[SheetRow],
    column: str,
    labels: Collection[str],
    problem: str,
    *,
    missing_if: str = "it is one",
    value_if: str,
) -> None:
    """Raise for the first of these labels that neither `--missing` nor `--value` names."""
    normalized = set(map(normalize_label, labels))
    undeclared = [
        row
        for row in (rows if labels else ())
        if normalize_label(row.cells.get(column, "")) in normalized
        and not (row.is_declared_missing(column) or row.is_declared_value(column))
    ]
    if undeclared:
        cells = [row.cells[column] for row in undeclared]
        raise undeclared[0].ambiguity_error(
            f"{column} {cells[0]!r} {problem}", cells, missing_if=missing_if, value_if=value_if
        )


def _summary_labels(labels: Sequence[str]) -> set[str]:
    """Find labels such as "Mean" and "SD" among ids."""
    short = (label for label in labels if len(label) <= _MAX_SUMMARY_LENGTH)
    words = {label for label in short if _SUMMARY_WORD.search(normalize_label(label))}
    abbreviations = {
        label for label in labels if _SUMMARY_ABBREVIATION.fullmatch(normalize_label(label))
    }
    others = set(labels) - words - abbreviations
    if not others and len(words) > 1:  # A word that every id has marks no summary.
        return set()
    others_are_numbered = bool(others) and all(map(_has_digit, others))
    return words | abbreviations if words or others_are_numbered else set()


def _has_digit(label: str) -> bool:
    return any(map(str.isdigit, label))


def _means_missing(level: str, people_at: Mapping[str, set[str]]) -> bool:
    """Whether a level marks a missing value. A word such as "none" does only if it is rare."""
    if not is_missing_marker(level):
        return False
    word = normalize_label(level)
    if word not in _MARKERS_THAT_MAY_BE_LEVELS or (word == "-" and "+" not in people_at):
        return True
    other_sizes = [len(people_at[other]) for other in people_at if not is_missing_marker(other)]
    size = len(people_at[level])
    return size == 1 or 2 * size < min(other_sizes, default=0)


def _likely_misspellings(people_at: Mapping[str, set[str]]) -> dict[str, str]:
    """Map each level that seems to be a misspelling to the commoner level that was meant."""
    if len(people_at) > _MAX_LEVELS_TO_SPELLCHECK:
        return {}
    commonest_first = sorted(people_at, key=lambda level: -len(people_at[level]))
    loose = {level: _loosely(level) for level in people_at}
    intended = {}
    for index, level in enumerate(commonest_first):
        people = people_at[level]
        for commoner in commonest_first[:index]:
            is_variant = loose[level] == loose[commoner] and people != people_at[commoner]
            is_rarer = 2 * len(people) < len(people_at[commoner])
            is_rare = is_rarer and len(people) <= _MAX_PEOPLE_WITH_TYPO
            if is_variant or (is_rare and _is_typo(level, commoner)):
                intended[level] = commoner
    return intended


def _loosely(level: str) -> float | str:
    """Return a number's value, or a word without its accents and whatever joins its parts."""
    numeral = parse_numeral(level)
    if numeral and not numeral.label:
        return numeral.value
    return _ACCENT_OR_JOINER.sub("", unicodedata.normalize("NFD", normalize_label(level)))


def _is_typo(level: str, other: str) -> bool:
    typed, intended = normalize_label(level), normalize_label(other)
    has_same_numbers = re.findall(r"\d+", typed) == re.findall(r"\d+", intended)
    is_similar = difflib.SequenceMatcher(None, typed, intended).ratio() >= _MIN_TYPO_SIMILARITY
    return has_same_numbers and abs(len(typed) - len(intended)) <= 1 and is_similar


# Numbers such as -99.


def refuse_undeclared_codes(
    rows: Sequence[SheetRow], columns: Collection[str], *, may_be_negative: bool = False
) -> None:
    """Raise `InputError` for a usual code that is an outlier among these columns' values.

    Args:
        may_be_negative: whether negative values are to be expected, as they are in rewards.
    """
    every_cell = ((row, column, row.number(column)) for row in rows for column in columns)
    cells = [(row, column, value) for row, column, value in every_cell if value is not None]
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


def _codes_among_levels(levels: Collection[str]) -> set[str]:
    """Return the levels of a factor that look like codes.

    Among words, that is any usual code. Among numbers, it is only an outlying run of nines.
    """
    numbers = {level: value for level in levels if isinstance(value := _loosely(level), float)}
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
    if code < 0 and not may_be_negative:
        # It has the wrong sign if the only other negative values are codes too.
        codes = _usual_codes(value for value in others if value < 0)
        lowest = min(others.keys() - codes, default=code)
        continues_a_small_scale = code == -1 and lowest == 0 and high < _TWO_DIGITS
        if lowest >= 0 and not continues_a_small_scale:
            return True

    has_enough_values = others.total() >= _MIN_VALUES_TO_JUDGE
    if code == 9:
        return has_enough_values and all(value in _SEVEN_POINT_SCALE for value in others)
    if not _ALL_NINES.fullmatch(_as_text(code)):
        return False
    is_only_integer = code.is_integer() and not any(value.is_integer() for value in others)
    is_heaped = code != 99 and count > 2 * max(others.values())
    return distance >= spread / 4 or (has_enough_values and (is_only_integer or is_heaped))


def _usual_codes(values: Iterable[float]) -> set[float]:
    return {value for value in values if _USUAL_CODE.fullmatch(_as_text(value))}


def _as_text(value: float) -> str:
    return f"{value:.12g}"
