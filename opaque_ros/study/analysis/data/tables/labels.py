"""Reads a table's categorical columns: participant ids and the levels of factors.

It merges spellings of one label, and refuses summary rows, rounded ids and likely typos.
"""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from opaque_ros.study.analysis.data.tables.missing_values import codes_among_levels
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

_MARKERS_THAT_MAY_BE_LEVELS = ("none", "nil", "null", "missing", "-")
"""As in "feedback: none", or the minus of a two-level design."""
_MAX_LEVELS_TO_SPELLCHECK = 500
_MAX_PEOPLE_WITH_TYPO = 2
_MIN_TYPO_SIMILARITY = 0.75
"""That of a four-letter word with one letter wrong."""
_ACCENT_OR_JOINER = re.compile(r"[\u0300-\u036f]|(?<=[^\W\d])[-_ ](?=\w)")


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
    _refuse_undeclared(
        rows,
        column,
        placeholders,
        "may stand for several people",
        missing_if="nobody is known",
        value_if="it is one person's id",
    )
    summaries = _summary_labels(list(row_counts)) | _words_after_numbered_ids(list(row_counts))
    _refuse_undeclared_summaries(rows, column, summaries)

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
    _refuse_undeclared_summaries(rows, column, summaries)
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

    _refuse_undeclared(
        rows,
        column,
        codes_among_levels(present),
        "is a usual code for no value",
        missing_if="it is one",
        value_if="it is a level",
    )
    for level, intended in _likely_misspellings(present).items():
        row = rows[levels.index(level)]
        if not row.is_declared_value(column):
            problem = f"{column} {level!r} is much like {intended!r}"
            raise row.ambiguity_error(problem, [level], value_if="it is another level")
    return levels


def _unify_spellings(labels: Sequence[str]) -> list[str]:
    """Replace every label by its first spelling."""
    first_spellings: dict[str, str] = {}
    replacements = {}
    for label in dict.fromkeys(labels):
        replacements[label] = first_spellings.setdefault(normalize_label(label), label)
    return [replacements[label] for label in labels]


def _refuse_undeclared(
    rows: Sequence[SheetRow],
    column: str,
    labels: Collection[str],
    problem: str,
    *,
    missing_if: str,
    value_if: str,
) -> None:
    """Raise for the first of these labels that neither `--missing` nor `--value` names."""
    if not labels:
        return
    normalized = set(map(normalize_label, labels))
    undeclared = [
        row
        for row in rows
        if normalize_label(row.cells.get(column, "")) in normalized
        and not (row.is_declared_missing(column) or row.is_declared_value(column))
    ]
    if undeclared:
        cells = [row.cells[column] for row in undeclared]
        raise undeclared[0].ambiguity_error(
            f"{column} {cells[0]!r} {problem}", cells, missing_if=missing_if, value_if=value_if
        )


def _refuse_undeclared_summaries(
    rows: Sequence[SheetRow], column: str, labels: Collection[str]
) -> None:
    problem = "looks like a summary of other rows"
    _refuse_undeclared(
        rows, column, labels, problem, missing_if="it is one", value_if="it is a person"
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


def _words_after_numbered_ids(ids: Sequence[str]) -> set[str]:
    """Find summaries in any language: a few ids without a digit, after many that all have one."""
    numbered_count = sum(map(_has_digit, ids))
    numbered_come_first = all(map(_has_digit, ids[:numbered_count]))
    words = {name for name in ids[numbered_count:] if not is_missing_marker(name)}
    return words if numbered_come_first and numbered_count > max(len(words), 2) else set()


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
    loose = {level: _loose_spelling(level) for level in people_at}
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


def _loose_spelling(level: str) -> float | str:
    """Return a number's value, or a word without its accents and whatever joins its parts."""
    numeral = parse_numeral(level)
    if numeral and not numeral.label:
        return numeral.value
    return _ACCENT_OR_JOINER.sub("", unicodedata.normalize("NFD", normalize_label(level)))


def _is_typo(level: str, other: str) -> bool:
    typed, intended = normalize_label(level), normalize_label(other)
    if re.findall(r"\d+", typed) != re.findall(r"\d+", intended):
        return False
    if abs(len(typed) - len(intended)) > 1:
        return False
    return difflib.SequenceMatcher(None, typed, intended).ratio() >= _MIN_TYPO_SIMILARITY
