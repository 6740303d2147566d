"""Imports any table of measurements: long, with a row per value, or wide, with a column per level.

The user names the columns that hold the measures and the factors.
"""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.measure import Measure, Measurement, long_table
from opaque_ros.study.analysis.data.tables.labels import (
    RowsWithIds,
    normalize_label,
    read_levels,
    refuse_undeclared_codes,
    rows_as_participants,
    rows_with_ids,
)
from opaque_ros.study.analysis.data.tables.spreadsheet import (
    HeaderNotFound,
    ReadOptions,
    Sheet,
    SheetRow,
    column_name,
    read_sheet,
)
from opaque_ros.study.design.measures import MeasureSpec
from opaque_ros.study.protocol.names import as_title

_DEFAULT_ID_COLUMN = "participant"
_WIDE_MEASURE = "value"
"""The name of a wide table's measure, since its columns are named for levels."""
_MAX_HEADER_QUOTED = 600
_MIN_MISSPELLING_SIMILARITY = 0.8
_USUAL_ID_COLUMN = re.compile(
    r"(.*_)?(p?id|pp|vp|subj\w*|participant\w*|person|user\w*|worker\w*|respondent\w*"
    r"|name|trial\w*)"
)
_MIN_IDS_IN_BALANCED_COLUMN = 5
"""A column with fewer distinct values, all equally common, is more likely a factor than ids."""


@dataclass(frozen=True)
class TableColumns:
    """The columns to analyse, as the user spells them. The results keep that spelling.

    Attributes:
        participant: the column of ids. By default it is `participant`, if the table has one.
        no_ids: declares that every row is a different person.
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
        columns = (*self.measures, *self.factors, self.id_column)
        counts = Counter(map(column_name, columns))
        for column in columns:
            if counts[column_name(column)] > 1:
                raise InputError(
                    f"{column} is named twice; a column is the participant, a measure or one factor"
                )

    @property
    def factors(self) -> tuple[str, ...]:
        return self.within + self.between

    @property
    def id_column(self) -> str:
        return self.participant or _DEFAULT_ID_COLUMN

    def wide_factor(self, header: Collection[str]) -> str | None:
        """Return the within factor that is no column, so that the measures must be its levels."""
        absent = [factor for factor in self.within if column_name(factor) not in header]
        return absent[0] if len(absent) == 1 and len(self.measures) > 1 else None

    def required(self, header: Collection[str]) -> list[str]:
        """Return the columns that a table with this header must have."""
        factors = [factor for factor in self.factors if factor != self.wide_factor(header)]
        required = [*self.measures, *factors]
        if self.participant or any(factor in self.within for factor in factors):
            required.append(self.id_column)
        return required


class _LabelledRow(NamedTuple):
    row: SheetRow
    participant: str
    levels: dict[str, str]


_LabelledRows = Sequence[_LabelledRow]


def read_long_or_wide(
    path: Path, columns: TableColumns, options: ReadOptions
) -> tuple[Dataset, list[str]]:
    """Return a table's measures, and the ids of all its participants, even those without values.

    Raises:
        InputError: naming the line of a cell that is wrong or ambiguous, and what to type.
    """
    sheet = _read_table(path, columns, options)
    not_analysed = sheet.drop_unanalysed()
    value_columns = [column_name(measure) for measure in columns.measures]
    with_values = {row for row in sheet.rows for column in value_columns if row.text(column)}
    paired = _identify_participants(sheet, columns, with_values)
    wide_factor = columns.wide_factor(sheet.header)
    factors = [factor for factor in columns.factors if factor != wide_factor]
    labelled = _label_rows(paired, factors, columns, with_values)
    if wide_factor:
        measured = [entry for entry in labelled if entry.row in with_values]
        _check_is_wide(sheet, measured, wide_factor, columns)
        measures = [_measure(_WIDE_MEASURE, columns.measures, sheet, labelled, columns)]
    else:
        measures = [_measure(name, [name], sheet, labelled, columns) for name in columns.measures]

    dataset = Dataset(
        path.name,
        {measure.spec.name: measure for measure in measures},
        incomplete=not_analysed,
        simulated=sheet.is_simulated,
        warnings=tuple(sheet.warnings),
    )
    return dataset, list(dict.fromkeys(name for _, name in paired))


def _read_table(path: Path, columns: TableColumns, options: ReadOptions) -> Sheet:
    """If a column is absent, the error lists those of the most likely header."""
    lines_tried: list[Collection[str]] = [[]]

    def absent_from(names: Collection[str]) -> list[str]:
        lines_tried.append(names)
        return [column for column in columns.required(names) if column_name(column) not in names]

    required = columns.required(header=())
    try:
        expected = f"the columns {', '.join(required)}"
        return read_sheet(path, lambda names: not absent_from(names), expected, options)
    except HeaderNotFound:
        wanted = set(map(column_name, required))
        nearest = max(lines_tried, key=lambda names: (len(wanted.intersection(names)), len(names)))
        if wanted.isdisjoint(nearest):
            raise
        raise _no_such_column(path, absent_from(nearest)[0], nearest) from None


def _no_such_column(
    path: Path, column: str, header: Collection[str], remedy: str = ""
) -> InputError:
    if column == _DEFAULT_ID_COLUMN:
        remedy = "; name the column of ids with --participant"
    present = ", ".join(filter(None, header))[:_MAX_HEADER_QUOTED]
    return InputError(f"{path}: there is no column {column!r} among {present}{remedy}")


def _identify_participants(
    sheet: Sheet, columns: TableColumns, with_values: Collection[SheetRow]
) -> RowsWithIds:
    rows, id_column = sheet.rows, column_name(columns.id_column)
    if id_column in sheet.header and not columns.no_ids:
        return rows_with_ids(rows, id_column, lambda row: row in with_values)
    paired = rows_as_participants(rows, [column_name(factor) for factor in columns.factors])
    measured = [row for row, _ in paired if row in with_values]
    # Counting each of a person's rows as another person would overstate every effect.
    if measured and not columns.no_ids and (likely_ids := _recurring_ids(measured, columns)):
        raise InputError(
            f"{sheet.path}: there is no column {_DEFAULT_ID_COLUMN!r}, and {likely_ids} suggests "
            "that a person has several rows; name the column of ids with --participant or, if "
            "every row is another person's, add --no-ids"
        )
    return paired


def _recurring_ids(rows: Sequence[SheetRow], columns: TableColumns) -> str | None:
    """Return a column that looks like ids with several rows each, if there is one."""

    def label(row: SheetRow, column: str) -> str:
        return normalize_label(row.cells.get(column_name(column), ""))

    named = set(map(column_name, (*columns.measures, *columns.factors)))
    groups = [tuple(label(row, factor) for factor in columns.between) for row in rows]
    group_count = len(set(groups))
    for column in rows[0].table.header:
        labels = [label(row, column) for row in rows]
        counts = Counter(filter(None, labels))
        if column in named or len(counts) <= group_count or max(counts.values()) < 2:
            continue
        is_balanced = len(set(counts.values())) == 1 and len(counts) >= _MIN_IDS_IN_BALANCED_COLUMN
        is_nested = group_count > 1 and len(set(zip(labels, groups, strict=True))) == len(counts)
        recurs_often = 2 * len(counts) <= len(rows)
        if _USUAL_ID_COLUMN.fullmatch(column) or is_balanced or (is_nested and recurs_often):
            return column
    return None


def _label_rows(
    paired: RowsWithIds,
    factors: Sequence[str],
    columns: TableColumns,
    with_values: Collection[SheetRow],
) -> list[_LabelledRow]:
    """Return the rows that have a level of every factor.

    Raises:
        InputError: for a row with values but no level, unless `--missing` names that cell.
    """
    labelled = [_LabelledRow(row, name, {}) for row, name in paired]
    for factor in factors:
        column = column_name(factor)
        levels = read_levels(paired, column)
        # A group is often typed only on a participant's first row, or in merged cells.
        given = ((name, level) for (_, name), level in zip(paired, levels, strict=True) if level)
        group_of = dict(given) if factor in columns.between else {}
        for (row, participant, row_levels), level in zip(labelled, levels, strict=True):
            row_levels[factor] = level or group_of.get(participant, "")
            is_lacking = not row_levels[factor] and row in with_values
            if is_lacking and not row.is_declared_missing(column):
                cell, remedies = row.cell(column), {"missing_if": "such rows are to be left out"}
                if not cell:
                    raise row.ambiguity_error(f"{factor} is empty", [cell], **remedies)
                problem = f"{factor} is {cell!r}, which often marks no value"
                raise row.ambiguity_error(problem, [cell], **remedies, value_if="it is a level")
    return [entry for entry in labelled if all(entry.levels.values())]


def _measure(
    name: str, headings: Sequence[str], sheet: Sheet, labelled: _LabelledRows, columns: TableColumns
) -> Measure:
    """Read a measure from its column or, in a wide table, from that of each level."""
    keys, wide_factor = list(map(column_name, headings)), columns.wide_factor(sheet.header)
    sheet.share_number_format(keys)
    refuse_undeclared_codes([entry.row for entry in labelled], keys)
    order = {wide_factor: headings} if wide_factor else {}
    values = []
    for heading, key in zip(headings, keys, strict=True):
        wide_level = dict.fromkeys(order, heading)
        found = [
            Measurement(participant, name, value, tuple((levels | wide_level).items()))
            for row, participant, levels in labelled
            if (value := row.number(key)) is not None
        ]
        if wide_factor and not found:
            raise InputError(
                f"{sheet.path}: the column {heading} has no values; leave it out of --measure"
            )
        values += found
    spec = MeasureSpec(name, as_title(name))
    return Measure(spec, long_table(values), columns.within, columns.between, order)


def _check_is_wide(
    sheet: Sheet, labelled: _LabelledRows, factor: str, columns: TableColumns
) -> None:
    """Refuse a long table that would pass for a wide one because a factor's name is misspelt."""
    unused = set(sheet.header) - set(map(column_name, columns.required(sheet.header)))
    similar = difflib.get_close_matches(column_name(factor), unused, 1, _MIN_MISSPELLING_SIMILARITY)
    if similar:
        remedy = (
            f"; did you mean {similar[0]}? If the measures are its levels, give it a name less "
            "like that"
        )
        raise _no_such_column(sheet.path, factor, sheet.header, remedy)

    lines_in_cell = defaultdict(list)
    for row, participant, levels in labelled:
        lines_in_cell[participant, tuple(levels.values())].append(row.line)
    for (participant, _), lines in lines_in_cell.items():
        if len(lines) > 1:
            remedy = (
                f"; nor are the measures its levels, as {participant} has both line {lines[0]} and "
                f"line {lines[1]}. In a wide table, add to --within the column that tells such "
                "rows apart"
            )
            raise _no_such_column(sheet.path, factor, sheet.header, remedy)
