"""Reads the columns of a table that name things: whose each row is, and under which level it was
measured.
"""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from opaque_ros.study.analysis.data.tables.missing_values import codes_among_levels
from opaque_ros.study.analysis.data.tables.numerals import parse
from opaque_ros.study.analysis.data.tables.spreadsheet import SheetRow, ask_which, is_marker
from opaque_ros.study.analysis.stats.cell_means import MAX_CELLS

_WHOLE_AS_FLOAT = re.compile(r"(?P<whole>-?\d+)[.,](?!000$)0+")
"""As in 1.0 or 1.00. But 1.000 may be a thousand."""
_ROUNDED_ID = re.compile(r"\d([.,]\d{1,9})?e\+[1-9]\d", re.IGNORECASE)
"""How Excel saves a number of twelve digits or more."""
_CODE_AS_ID = re.compile(r"-9+")
_TYPOGRAPHY = str.maketrans("‘’‐‑–—−", "''-----")
_SUMMARY = re.compile(
    r"\b(means?|averages?|avg|median|(sub)?totals?|sum|count|overall|variance|std|st\.?"
    r" ?dev|std_?dev|deviation"
    r"|minimum|maximum)\b"
)
_SHORT_SUMMARY = re.compile(r"m|s\.?[de]\.?m?|n|min|max|var|all|\d+ ?%( ci)?")
"""These could be someone's name or initials, too."""
_LONGEST_SUMMARY = 30
_OFTEN_LEVELS = ("none", "nil", "null", "missing", "-")
"""Each marks no value, and may name a condition too, as in "feedback: none", or the minus of a
two-level design.
"""
_MOST_WITH_A_TYPO = 2
_TYPO_LIKENESS = 0.75
"""That of a word of four letters to itself with one wrong."""


def normalize_label(label: str) -> str:
    """What is the same in all spellings of a label: not letter case, spacing, Unicode form, or the
    .0 of 1.0.
    """
    if not label.isascii():
        visible = "".join(letter for letter in label if unicodedata.category(letter) != "Cf")
        label = unicodedata.normalize("NFKC", visible).translate(_TYPOGRAPHY)
    label = " ".join(label.casefold().split())
    whole = _WHOLE_AS_FLOAT.fullmatch(label)
    return whole["whole"] if whole else label


def as_first_spelt(labels: Sequence[str]) -> list[str]:
    first: dict[str, str] = {}
    spellings = {
        label: first.setdefault(normalize_label(label), label) for label in dict.fromkeys(labels)
    }
    return [spellings[label] for label in labels]


def rows_with_ids(
    rows: Sequence[SheetRow], column: str, has_values: Callable[[SheetRow], bool] = lambda _: True
) -> list[tuple[SheetRow, str]]:
    """Each row with its participant's id.

    A row whose id is none is left out, once `--missing` names that.

    Raises:
        InputError: for a row with values whose id is empty, or may be no person's.
    """
    named = list(zip(rows, as_first_spelt([row.cell(column) for row in rows]), strict=True))
    counts = Counter(name for row, name in named if has_values(row))
    rounded = set(filter(_ROUNDED_ID.fullmatch, counts))
    for row, name in named:
        if not name and has_values(row):
            raise row.error(f"{column} is empty; fill it in or, if the row is nobody's, delete it")
        if name in rounded:
            raise row.error(
                f"{column} {name} was rounded by a spreadsheet, so may be several people's; restore"
                " the ids"
            )
    unknown = {
        name
        for name in counts
        if (is_marker(name) or _CODE_AS_ID.fullmatch(name)) and counts[name] > 1
    }
    _ask_about(
        rows,
        column,
        unknown,
        "may stand for several people",
        "nobody is known",
        "it is one person's id",
    )
    summaries = _summary_labels(list(counts)) | _trailing_words(list(counts))
    _ask_about(
        rows, column, summaries, "looks like a summary of other rows", "it is one", "it is a person"
    )
    left_out = unknown | summaries
    return [
        (row, name)
        for row, name in named
        if name and not (name in left_out and row.is_missing(column))
    ]


def one_participant_each(
    rows: Sequence[SheetRow], factors: Collection[str] = ()
) -> list[tuple[SheetRow, str]]:
    """`rows_with_ids` for a table without ids.

    A summary row has its name in the first column.
    """
    column = next(iter(rows[0].cells))
    counts = Counter(row.cells.get(column, "") for row in rows)
    candidates = [label for label, count in counts.items() if count == 1 or column not in factors]
    summaries = _summary_labels(list(counts)).intersection(candidates)
    _ask_about(
        rows, column, summaries, "looks like a summary of other rows", "it is one", "it is a person"
    )
    kept = (
        row for row in rows if not (row.cells.get(column) in summaries and row.is_missing(column))
    )
    return [(row, f"line {row.line}") for row in kept]


def levels_in(named: Sequence[tuple[SheetRow, str]], column: str) -> list[str]:
    """Each row's level of a factor, or nothing where the cell is empty or marks no value.

    Raises:
        InputError: for a level that may be a code for no value, or a misspelling of another.
    """
    rows = [row for row, _ in named]
    levels = as_first_spelt(["" if row.is_missing(column) else row.cell(column) for row in rows])
    holders = defaultdict(set)
    for (_, name), level in zip(named, levels, strict=True):
        holders[level].add(name)
    markers = {
        level for level in holders if is_marker(level) and not _is_usual_level(level, holders)
    }
    levels = [
        "" if level in markers and not row.is_value(column) else level
        for row, level in zip(rows, levels, strict=True)
    ]
    real = {level: holders[level] for level in dict.fromkeys(levels) if level}
    _ask_about(
        rows,
        column,
        codes_among_levels(real),
        "is a usual code for no value",
        "it is one",
        "it is a level",
    )
    for level, meant in _misspellings(real).items():
        row = rows[levels.index(level)]
        if not row.is_value(column):
            raise ask_which(
                row,
                f"{column} {level!r} is much like {meant!r}",
                [level],
                "",
                "it is another level",
            )
    return levels


def _ask_about(
    rows: Sequence[SheetRow],
    column: str,
    labels: Collection[str],
    doubt: str,
    missing: str,
    value: str,
) -> None:
    """Refuse the first row with one of `labels` that the user has named neither as missing nor as a
    value.
    """
    keys = set(map(normalize_label, labels))
    doubtful = [row for row in rows if keys and normalize_label(row.cells.get(column, "")) in keys]
    if open_rows := [
        row for row in doubtful if not (row.is_missing(column) or row.is_value(column))
    ]:
        cells = [row.cells[column] for row in open_rows]
        raise ask_which(open_rows[0], f"{column} {cells[0]!r} {doubt}", cells, missing, value)


def _summary_labels(labels: Sequence[str]) -> set[str]:
    sure = {
        label
        for label in labels
        if len(label) <= _LONGEST_SUMMARY and _SUMMARY.search(normalize_label(label))
    }
    short = {label for label in labels if _SHORT_SUMMARY.fullmatch(normalize_label(label))}
    others = [label for label in labels if label not in sure and label not in short]
    if not others and len(sure) > 1:  # A word that every id has is no summary's.
        return set()
    return sure | short if sure or (others and all(map(_has_digit, others))) else set()


def _trailing_words(ids: Sequence[str]) -> set[str]:
    """The ids without a digit, if they all follow several that have one.

    This finds summaries in any language.
    """
    numbered = sum(map(_has_digit, ids))
    words = {name for name in ids[numbered:] if not is_marker(name)}
    return (
        words
        if numbered > len(words) and numbered > 2 and all(map(_has_digit, ids[:numbered]))
        else set()
    )


def _has_digit(label: str) -> bool:
    return any(map(str.isdigit, label))


def _is_usual_level(level: str, holders: Mapping[str, set[str]]) -> bool:
    """Whether a word such as "none" is met by about as many people as the other levels are."""
    if normalize_label(level) not in _OFTEN_LEVELS or (
        normalize_label(level) == "-" and "+" not in holders
    ):
        return False
    fewest = min(
        (len(people) for other, people in holders.items() if not is_marker(other)), default=0
    )
    return len(holders[level]) > 1 and 2 * len(holders[level]) >= fewest


def _misspellings(holders: Mapping[str, set[str]]) -> dict[str, str]:
    """Each level that seems to be another, with that other.

    `holders` has the participants of each.
    """
    if len(holders) > MAX_CELLS:
        return {}
    found, by_size = {}, sorted(holders, key=lambda level: -len(holders[level]))
    outlines = {level: _outline(level) for level in holders}
    for index, level in enumerate(by_size):
        count = len(holders[level])
        for other in by_size[:index]:
            is_respelt = outlines[level] == outlines[other] and holders[level] != holders[other]
            is_rare = count <= _MOST_WITH_A_TYPO and len(holders[other]) > 2 * count
            if is_respelt or (is_rare and _is_typo(normalize_label(level), normalize_label(other))):
                found[level] = other
    return found


def _outline(level: str) -> object:
    """A number's value, or a word without its accents and whatever joins its parts."""
    if (numeral := parse(level)) and not numeral.label:
        return numeral.value
    return re.sub(
        r"[\u0300-\u036f]|(?<=[^\W\d])[-_ ](?=\w)",
        "",
        unicodedata.normalize("NFD", normalize_label(level)),
    )


def _is_typo(word: str, meant: str) -> bool:
    has_same_digits = re.findall(r"\d+", word) == re.findall(r"\d+", meant)
    is_as_long = abs(len(word) - len(meant)) <= 1
    return (
        has_same_digits
        and is_as_long
        and difflib.SequenceMatcher(None, word, meant).ratio() >= _TYPO_LIKENESS
    )
