"""Reads a table as a spreadsheet, a survey site or a statistics program saves it, or a person types
it.
"""

import functools
import itertools
import re
import shlex
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.data.tables.grids import Lines, Malformed, Uncalculated, grids
from opaque_ros.study.analysis.data.tables.numerals import NumberFormat, format_of, parse

_MAX_LINES_ABOVE = 30
_MAX_LABEL_ROWS = 3
_MOST_OPTIONS_SHOWN = 12
_MARKER = re.compile(
    r"|n[./]?a\.?|#n/a|<na>|nan|null|#null!|\\n|none|nil|missing|\?|\.[a-z_]?|[-–—−]+",
    re.IGNORECASE,
)
"""What R, pandas, Excel, SPSS, Stata, SAS, databases and people write where there is no value."""
_DECIMAL_COMMA = re.compile(r"[-+−]?\d+,\d\d?")


class NoHeader(InputError):
    """No line of the file has the columns that are wanted."""


@dataclass(frozen=True)
class ReadOptions:
    """What the user says of a file that the file cannot say itself.

    Attributes:
        missing: cells that stand for no value.
        values: cells that mean what they say, though they look like a code, a marker, a summary or
        a slip.
        decimal: `point` or `comma`, where the numbers leave that open.
        sheet: the one of a workbook's to read.
    """

    encoding: str = "utf-8"
    missing: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    decimal: str = ""
    sheet: str = ""

    def __post_init__(self) -> None:
        for cell in self.values:
            if _is_among(cell, self.missing):
                raise InputError(f"{cell} is named by both --missing and --value; choose one")


@dataclass
class Table:
    """What a file's rows share.

    A cell such as 1.084 can be read only beside the rest of its column.
    """

    path: Path
    dialect: ReadOptions
    header: list[str]
    separator: str
    rows: list["SheetRow"] = field(default_factory=list, repr=False)
    _formats: dict[str, NumberFormat] = field(default_factory=dict, repr=False)
    _numbers: dict[tuple[str, str, type], float | None] = field(default_factory=dict, repr=False)

    def read_alike(self, columns: Collection[str]) -> None:
        """Have these columns read as one, since they hold the same measure."""
        cells = {
            (type(cell), cell)
            for row in self.rows
            for column in columns
            if (cell := row.cells.get(column))
        }
        given = [cell for _, cell in cells if not _is_among(cell, self.dialect.missing)]
        is_european = (
            any(numeral and numeral.is_ambiguous for numeral in map(parse, given))
            and self._is_european()
        )
        self._formats |= dict.fromkeys(
            columns, format_of(given, decimal=self.dialect.decimal, is_european=is_european)
        )

    def number(self, column: str, cell: str) -> float | None:
        """None where there is no value.

        Raises `InputError`, in words that follow the column's name.
        """
        key = column, cell, type(cell)
        if key not in self._numbers:
            self._numbers[key] = self._read(column, cell)
        return self._numbers[key]

    def _read(self, column: str, cell: str) -> float | None:
        if is_marker(cell) or _is_among(cell, self.dialect.missing):
            return None
        if column not in self._formats:
            self.read_alike([column])
        return self._formats[column].read(cell, is_value=_is_among(cell, self.dialect.values))

    def _is_european(self) -> bool:
        cells = (cell for row in self.rows for cell in row.cells.values())
        return self.separator == ";" or (
            self.separator != "," and any(map(_DECIMAL_COMMA.fullmatch, cells))
        )


@dataclass(frozen=True, eq=False)
class SheetRow:
    """One line's cells by column name, without surrounding spaces.

    Each method raises `InputError` for a bad cell.
    """

    table: Table
    line: int
    cells: dict[str, str]

    @property
    def path(self) -> Path:
        return self.table.path

    def cell(self, column: str) -> str:
        """As it is written."""
        cell = self.cells.get(column, "")
        if isinstance(cell, Uncalculated):
            raise self.error(
                f"{column} is a formula that was never calculated; open the workbook in Excel or "
                "LibreOffice, recalculate it and save it"
            )
        return cell

    def text(self, column: str) -> str:
        """Empty where there is no value."""
        cell = self.cell(column)
        return "" if is_marker(cell) or self.is_missing(column) else cell

    def number(self, column: str) -> float | None:
        """None where there is no value."""
        cell = self.cell(column)
        try:
            return self.table.number(column, cell)
        except InputError as error:
            raise self.error(f"{column} {error}") from None

    def is_missing(self, column: str) -> bool:
        """Whether the user has named the cell with `--missing`."""
        return _is_among(self.cells.get(column, ""), self.table.dialect.missing)

    def is_value(self, column: str) -> bool:
        """Whether the user has named the cell with `--value`."""
        return _is_among(self.cells.get(column, ""), self.table.dialect.values)

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.path}: line {self.line}: {cause}")


def ask_which(
    row: SheetRow, doubt: str, cells: Iterable[str], if_missing: str, if_value: str
) -> InputError:
    """The error for doubtful cells, with the options that settle it.

    A case that is left empty is not offered.
    """
    named = list(dict.fromkeys(cells))[:_MOST_OPTIONS_SHOWN]

    def options(flag: str) -> str:
        # A word that starts with a dash would be taken for another option.
        joints = ("=" if re.match(r"-(?![\d.]+$)", cell) else " " for cell in named)
        return " ".join(
            flag + joint + shlex.quote(cell) for joint, cell in zip(joints, named, strict=True)
        )

    cases = (("--missing", if_missing), ("--value", if_value))
    offers = ", or ".join(f"{options(flag)} if {case}" for flag, case in cases if case)
    return row.error(
        f"{doubt}; {'add' if if_missing and if_value else 'correct it, or add'} {offers}"
    )


@functools.lru_cache(maxsize=65_536)
def is_marker(cell: str) -> bool:
    """Whether a cell is empty, or one of the usual words for that, such as NA."""
    return bool(_MARKER.fullmatch(cell))


def read_rows(
    path: Path,
    is_header: Callable[[Collection[str]], bool],
    wanted: str,
    dialect: ReadOptions | None = None,
    *,
    warn: Callable[[str], None] = lambda _: None,
) -> list[SheetRow]:
    """The rows under the first line that `is_header` accepts, in an .xlsx workbook or in separated
    text.

    `warn` is told of each row of labels that is passed over.

    Raises:
        InputError: naming the file and the line; `wanted` describes the header.
    """
    dialect = dialect or ReadOptions()
    candidates, is_workbook = grids(path, dialect.encoding, dialect.sheet)
    headed = {
        name: header for name, lines in candidates.items() if (header := _header(lines, is_header))
    }
    if not headed:
        raise NoHeader(f"{path}: found no header row with {wanted}")
    if is_workbook and len(headed) > 1:
        raise InputError(
            f"{path}: several sheets hold such a table; choose with --sheet from "
            f"{', '.join(headed)}"
        )
    name, header = next(iter(headed.items()))
    for column in filter(None, header):
        if header.count(column) > 1:
            raise InputError(f"{path}: two columns are called {column!r}")

    body = [
        (line, cells)
        for line, cells in candidates[name]
        if not _is_blank(cells) and _names(cells) != header
    ]
    if _has_row_names([cells for _, cells in body], len(header)):
        header = ["", *header]
    table = Table(path, dialect, header, "" if is_workbook else name)
    rows = table.rows = [_row(table, line, cells) for line, cells in body]
    for _ in range(_MAX_LABEL_ROWS):
        if len(rows) > 1 and _is_labels(rows[0], rows[1:], header):
            warn(
                f"line {rows.pop(0).line} has labels where the rows below have numbers, and is "
                "taken for a header"
            )
    if not rows:
        raise InputError(f"{path}: there are no rows under the header")
    return rows


def _header(lines: Lines, is_header: Callable[[Collection[str]], bool]) -> list[str]:
    """The columns' names, or none. `lines` is left at the row below them."""
    try:
        above = (_names(cells) for _, cells in itertools.islice(lines, _MAX_LINES_ABOVE + 1))
        return next(filter(is_header, above), [])
    except Malformed:
        return []


def _is_blank(cells: list[str]) -> bool:
    return all(map(is_marker, cells))


def _names(cells: list[str]) -> list[str]:
    return [column_name(cell) for cell in cells]


@functools.lru_cache(maxsize=4096)
def column_name(cell: str) -> str:
    """A heading as `SheetRow` is keyed: in lower case, with `_` for any spaces, dots and
    hyphens.
    """
    return re.sub(r"[\s_.-]+", "_", unicodedata.normalize("NFC", cell.strip())).casefold()


def _has_row_names(body: list[list[str]], columns: int) -> bool:
    """R's `write.table` starts each row with a name of its own, and gives that column no
    heading.
    """
    one_longer = all(len(cells) == columns + 1 for cells in body)
    return (
        one_longer
        and any(cells[-1] for cells in body)
        and len({cells[0] for cells in body}) == len(body) > 1
    )


def _is_labels(row: SheetRow, below: list[SheetRow], header: list[str]) -> bool:
    """Whether a row holds questions' texts, units or a survey site's ids.

    Data has a number or a value that recurs.
    """
    filled = {column: cell for column in header if not is_marker(cell := row.cells.get(column, ""))}
    if any(_is_datum(cell, below) for cell in filled.values()):
        return False
    has_numbers_below = any(
        parse(other.cells.get(column, "")) for other in below for column in filled
    )
    pairs = (
        (cell, other.cells.get(column, "")) for other in below for column, cell in filled.items()
    )
    return has_numbers_below and not any(
        cell.casefold() == under.casefold() for cell, under in pairs
    )


def _is_datum(cell: str, below: list[SheetRow]) -> bool:
    """A heading such as "1.

    How old are you?" or "Trust (1)" can pass for a labelled point of a scale.
    """
    numeral = parse(cell)
    if not (numeral and numeral.label):
        return bool(numeral) or isinstance(cell, Uncalculated)
    if cell[0].isalpha():
        return any(cell in other.cells.values() for other in below)
    return not numeral.label.endswith(("?", "."))


def _row(table: Table, line: int, cells: list[str]) -> SheetRow:
    row, columns = (
        SheetRow(table, line, dict(zip(table.header, cells, strict=False))),
        len(table.header),
    )
    if any(cells[columns:]):
        raise row.error(
            f"{len(cells)} cells under {columns} columns; is a decimal comma not quoted?"
        )
    return row


def _is_among(cell: str, named: tuple[str, ...]) -> bool:
    """A number matches however it is spelt, as -99.0 does -99."""
    return bool(named) and _identity(cell) in map(_identity, named)


@functools.lru_cache(maxsize=65_536)
def _identity(cell: str) -> object:
    numeral = parse(cell.strip())
    return numeral.value if numeral else unicodedata.normalize("NFC", cell.strip()).casefold()
