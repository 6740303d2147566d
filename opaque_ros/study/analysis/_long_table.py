"""Reads any long table: a row for each measurement, with its participant and its factors' levels."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.analysis._doubts import lines_named, suspected_codes
from opaque_ros.study.analysis._long import Measure, Value
from opaque_ros.study.analysis.spreadsheet import NoHeader, Row, column_name, read_rows

_LONGEST_LIST = 600


@dataclass(frozen=True)
class Request:
    """The columns to analyse, as the user spells them. The results keep that spelling."""

    measures: tuple[str, ...]
    within: tuple[str, ...] = ()
    between: tuple[str, ...] = ()
    participant: str = "participant"

    def __post_init__(self) -> None:
        if not self.measures:
            raise InputError("--within, --between and --participant need --measure, the column to analyse")
        if not self.factors:
            raise InputError("--measure needs at least one factor, in --within or --between")
        names = [column_name(column) for column in self.columns]
        for column, name in zip(self.columns, names, strict=True):
            if names.count(name) > 1:
                raise InputError(f"{column} is named twice; a column is the participant, a measure or one factor")

    @property
    def factors(self) -> tuple[str, ...]:
        return self.within + self.between

    @property
    def columns(self) -> tuple[str, ...]:
        return self.participant, *self.measures, *self.factors


def read_long_rows(
    path: Path, request: Request, encoding: str, missing: Sequence[str], sheet: str, warn: Callable[[str], None]
) -> list[Row]:
    """Raises `InputError`, which for a column that is not there lists those that are."""
    wanted = {column_name(column) for column in request.columns}
    nearest: list[str] = []

    def closeness(names: Collection[str]) -> tuple[int, int]:
        return len(wanted.intersection(names)), len(names)

    def is_header(names: Collection[str]) -> bool:
        nearest[:] = max(nearest, names, key=closeness)
        return wanted.issubset(names)

    described = f"the columns {', '.join(request.columns)}"
    try:
        return read_rows(path, is_header, described, encoding=encoding, missing=missing, sheet=sheet, warn=warn)
    except NoHeader:
        if wanted.isdisjoint(nearest):
            raise
        absent = next(column for column in request.columns if column_name(column) not in nearest)
        remedy = "; name the column of ids with --participant" * (absent == request.participant)
        present = ", ".join(filter(None, nearest))[:_LONGEST_LIST]
        raise InputError(f"{path}: there is no column {absent!r} among {present}{remedy}") from None


def measures_of(rows: Sequence[Row], request: Request, warn: Callable[[str], None]) -> tuple[list[Measure], list[str]]:
    """The measures, and every participant. Ids and levels are the same in any letter case.

    Raises:
        InputError: naming the line of a row without a participant, or with a measure that is no number.
    """
    names = _participants(rows, column_name(request.participant))
    columns = {factor: _as_first_spelt([row.label(column_name(factor)) for row in rows]) for factor in request.factors}
    for factor in request.between:
        # Often typed on a participant's first row alone, or in merged cells.
        given = {name: level for name, level in zip(names, columns[factor], strict=True) if level}
        columns[factor] = [level or given.get(name, "") for name, level in zip(names, columns[factor], strict=True)]
    for factor, column in columns.items():
        if lines := [row.line for row, level in zip(rows, column, strict=True) if not level]:
            warn(f"{lines_named(lines)}: {factor} has no level, so the row is left out")

    levels = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    placed = [(row, name, own) for row, name, own in zip(rows, names, levels, strict=True) if all(own.values())]
    measures = []
    for measure in request.measures:
        numbers = ((name, own, row.number(column_name(measure))) for row, name, own in placed)
        values = [Value(name, own, number) for name, own, number in numbers if number is not None]
        measures.append(Measure(measure, values, request.within, request.between))
    worded = [column_name(factor) for factor, column in columns.items() if any(level[:1].isalpha() for level in column)]
    for warning in suspected_codes(rows, map(column_name, request.measures), worded):
        warn(warning)
    return measures, list(dict.fromkeys(names))


def _participants(rows: Sequence[Row], column: str) -> list[str]:
    for row in rows:
        if not row.cells.get(column):
            raise row.error(f"{column} is empty")
    return _as_first_spelt([row.cells[column] for row in rows])


def _as_first_spelt(cells: list[str]) -> list[str]:
    spellings: dict[str, str] = {}
    return [spellings.setdefault(" ".join(cell.casefold().split()), cell) for cell in cells]
