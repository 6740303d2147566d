"""Reads any table of measurements: a long one with a row for each, or a wide one with a column for
each level.
"""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.data.tables.labels import (
    levels_in,
    normalize_label,
    one_participant_each,
    rows_with_ids,
)
from opaque_ros.study.analysis.data.tables.missing_values import refuse_codes
from opaque_ros.study.analysis.data.tables.spreadsheet import (
    NoHeader,
    ReadOptions,
    SheetRow,
    Table,
    ask_which,
    column_name,
    read_rows,
)
from opaque_ros.study.analysis.stats.cell_means import Measure, Value

PARTICIPANT = "participant"
WIDE_MEASURE = "value"
"""What a wide table's numbers are called in the results, since its columns are named for levels."""

_LONGEST_LIST = 600
_MISSPELT = 0.8
_ID_COLUMN = re.compile(
    r"(.*_)?(p?id|pp|vp|subj\w*|participant\w*|person|user\w*|worker\w*|respondent\w*|name|trial\w*)"
)
_FEWEST_PEOPLE = 5
"""A column with fewer different values, each as common as the others, is likelier to hold a factor
than ids.
"""

Named = Sequence[tuple[SheetRow, str]]
"""Rows, each with its participant."""
Placed = Sequence[tuple[SheetRow, str, dict[str, str]]]
"""Rows, each with its participant and its levels."""


@dataclass(frozen=True)
class Request:
    """The columns to analyse, as the user spells them. The results keep that spelling.

    Attributes:
        participant: the column of ids. Without one it is `participant`, if the table has that.
        no_ids: the user's word that every row is another person's.
    """

    measures: tuple[str, ...]
    within: tuple[str, ...] = ()
    between: tuple[str, ...] = ()
    participant: str = ""
    no_ids: bool = False

    def __post_init__(self) -> None:
        if not self.measures:
            raise InputError(
                "--within, --between and --participant need --measure, the column to analyse"
            )
        if not self.factors:
            raise InputError("--measure needs at least one factor, in --within or --between")
        if self.no_ids and len(self.measures) == 1 and self.within:
            raise InputError(
                "--within needs ids to tell whose rows belong together; use --between, or "
                "--participant"
            )
        columns = (*self.measures, *self.factors, self.participant or PARTICIPANT)
        names = [column_name(column) for column in columns]
        for column, name in zip(columns, names, strict=True):
            if names.count(name) > 1:
                raise InputError(
                    f"{column} is named twice; a column is the participant, a measure or one factor"
                )

    @property
    def factors(self) -> tuple[str, ...]:
        return self.within + self.between

    def wide_factor(self, header: Collection[str]) -> str:
        """The within factor that is no column, and whose levels are therefore the measures, if
        there is one.
        """
        absent = [factor for factor in self.within if column_name(factor) not in header]
        return absent[0] if len(absent) == 1 and len(self.measures) > 1 else ""

    def needed(self, header: Collection[str]) -> list[str]:
        """The columns that a table with this header must have."""
        factors = [factor for factor in self.factors if factor != self.wide_factor(header)]
        needs_ids = self.participant or set(factors) & set(self.within)
        return [*self.measures, *factors, *([self.participant or PARTICIPANT] if needs_ids else [])]


def read_table(
    path: Path, request: Request, dialect: ReadOptions, warn: Callable[[str], None]
) -> list[SheetRow]:
    """Raises `InputError`, which for a column that is not there lists those that are."""
    wanted = {column_name(column) for column in request.needed(())}
    nearest: list[str] = []

    def closeness(names: Collection[str]) -> tuple[int, int]:
        return len(wanted.intersection(names)), len(names)

    def absent_from(names: Collection[str]) -> list[str]:
        return [column for column in request.needed(names) if column_name(column) not in names]

    def is_header(names: Collection[str]) -> bool:
        nearest[:] = max(nearest, names, key=closeness)
        return not absent_from(names)

    try:
        return read_rows(
            path, is_header, f"the columns {', '.join(request.needed(()))}", dialect, warn=warn
        )
    except NoHeader:
        if wanted.isdisjoint(nearest) or not absent_from(nearest):
            raise
        raise _no_column(path, absent_from(nearest)[0], nearest) from None


def measures_of(rows: Sequence[SheetRow], request: Request) -> tuple[list[Measure], list[str]]:
    """The measures, and every participant.

    Raises:
        InputError: naming the line of a cell that is wrong or in doubt, and what to type.
    """
    table = rows[0].table
    wide, columns = (
        request.wide_factor(table.header),
        {name: column_name(name) for name in request.measures},
    )
    pools = [list(columns.values())] if wide else [[column] for column in columns.values()]

    measured = {row for column in columns.values() for row in rows if row.text(column)}

    def has_values(row: SheetRow) -> bool:
        return row in measured

    named = _with_participants(rows, request, has_values)
    placed = _with_levels(
        named, [factor for factor in request.factors if factor != wide], request.between, has_values
    )
    for pool in pools:
        table.read_alike(pool)
        refuse_codes([row for row, _, _ in placed], pool)

    def values_of(name: str) -> list[Value]:
        numbers = ((person, levels, row.number(columns[name])) for row, person, levels in placed)
        added = {wide: name} if wide else {}
        return [
            Value(person, levels | added, number)
            for person, levels, number in numbers
            if number is not None
        ]

    people = list(dict.fromkeys(person for _, person in named))
    if not wide:
        return [
            Measure(name, values_of(name), request.within, request.between) for name in columns
        ], people
    _check_is_wide(table, [entry for entry in placed if has_values(entry[0])], request)
    values = [value for name in columns for value in values_of(name)]
    if empty := columns.keys() - {value.levels[wide] for value in values}:
        raise InputError(
            f"{table.path}: the column {min(empty)} has no values; leave it out of --measure"
        )
    return [
        Measure(
            WIDE_MEASURE, values, request.within, request.between, order={wide: request.measures}
        )
    ], people


def _no_column(path: Path, column: str, header: Sequence[str], remedy: str = "") -> InputError:
    if column == PARTICIPANT:
        remedy = "; name the column of ids with --participant"
    present = ", ".join(filter(None, header))[:_LONGEST_LIST]
    return InputError(f"{path}: there is no column {column!r} among {present}{remedy}")


def _with_participants(
    rows: Sequence[SheetRow], request: Request, has_values: Callable[[SheetRow], bool]
) -> Named:
    column = column_name(request.participant or PARTICIPANT)
    if column in rows[0].table.header and not request.no_ids:
        return rows_with_ids(rows, column, has_values)
    named = one_participant_each(rows, [column_name(factor) for factor in request.factors])
    measured = [row for row, _ in named if has_values(row)]
    if not request.no_ids and (repeating := _column_of_repeats(measured, request)):
        raise InputError(
            f"{rows[0].path}: there is no column {PARTICIPANT!r}, and {repeating} suggests that a "
            "person has several rows; name the column of ids with --participant or, if every row "
            "is another person's, add --no-ids"
        )
    return named


def _column_of_repeats(rows: Sequence[SheetRow], request: Request) -> str:
    """A column that seems to hold ids that recur.

    To count each such row as a person would overstate every effect.
    """
    asked = {column_name(column) for column in (*request.measures, *request.factors)}
    groups = [
        tuple(normalize_label(row.cells.get(column_name(factor), "")) for factor in request.between)
        for row in rows
    ]
    for column in rows[0].table.header if rows else ():
        cells = [normalize_label(row.cells.get(column, "")) for row in rows]
        counts = Counter(filter(None, cells))
        if (
            column in asked
            or max(counts.values(), default=0) < 2
            or len(counts) <= len(set(groups))
        ):
            continue
        is_nested = (
            len(set(zip(cells, groups, strict=True))) == len(counts) and len(set(groups)) > 1
        )
        is_even = len(set(counts.values())) == 1 and len(counts) >= _FEWEST_PEOPLE
        if _ID_COLUMN.fullmatch(column) or is_even or (is_nested and 2 * len(counts) <= len(rows)):
            return column
    return ""


def _with_levels(
    named: Named,
    factors: Sequence[str],
    between: Collection[str],
    has_values: Callable[[SheetRow], bool],
) -> Placed:
    """The rows that have a level of every factor.

    One with values may lack a level only by the user's word.
    """
    placed = [(row, person, dict[str, str]()) for row, person in named]
    for factor in factors:
        column = column_name(factor)
        levels = levels_in(named, column)
        # A group is often typed on a participant's first row alone, or in merged cells.
        groups = {
            person: level
            for (_, person), level in zip(named, levels, strict=True)
            if level and factor in between
        }
        for (row, person, own), level in zip(placed, levels, strict=True):
            own[factor] = level or groups.get(person, "")
            if not own[factor] and has_values(row) and not row.is_missing(column):
                cell = row.cell(column)
                doubt = (
                    f"{factor} is {cell!r}, which often marks no value"
                    if cell
                    else f"{factor} is empty"
                )
                raise ask_which(
                    row,
                    doubt,
                    [cell],
                    "such rows are to be left out",
                    "it is a level" if cell else "",
                )
    return [entry for entry in placed if all(entry[-1].values())]


def _check_is_wide(table: Table, placed: Placed, request: Request) -> None:
    """A long table with a misspelt factor must not pass for a wide one."""
    factor, lines = request.wide_factor(table.header), defaultdict(list)
    for row, person, levels in placed:
        lines[person, tuple(levels.values())].append(row.line)
    asked = {column_name(column) for column in request.needed(table.header)}
    if near := difflib.get_close_matches(
        column_name(factor), set(table.header) - asked, 1, _MISSPELT
    ):
        remedy = (
            f"; did you mean {near[0]}? If the measures are its levels, give it a name less like "
            "that"
        )
        raise _no_column(table.path, factor, table.header, remedy)
    for (person, _), own in lines.items():
        if len(own) > 1:
            remedy = (
                f"; nor are the measures its levels, as {person} has both line {own[0]} and line "
                f"{own[1]}. In a wide table, add to --within the column that tells such rows apart"
            )
            raise _no_column(table.path, factor, table.header, remedy)
