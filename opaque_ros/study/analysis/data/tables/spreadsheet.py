"""Finds a table's header and rows in a file saved by a spreadsheet, a survey site or a person."""

import functools
import itertools
import re
import shlex
import unicodedata
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.data.tables.grids import (
    Grid,
    MalformedCsv,
    UncalculatedFormula,
    read_grids,
)
from opaque_ros.study.analysis.data.tables.numerals import (
    DECIMAL_MARKS,
    NumberFormat,
    infer_number_format,
    parse_numeral,
)

_MAX_LINES_ABOVE_HEADER = 30
_MAX_EXTRA_HEADER_ROWS = 3
_MAX_OPTIONS_SUGGESTED = 12
_MISSING_MARKER = re.compile(
    r"|n[./]?a\.?|#n/a|<na>|nan|null|#null!|\\n|none|nil|missing|\?|\.[a-z_]?|[-–—−]+",
    re.IGNORECASE,
)
"""What R, pandas, Excel, SPSS, Stata, SAS, databases and people write for a missing value."""
_DECIMAL_COMMA = re.compile(r"[-+−]?\d+,\d\d?")
_LOOKS_LIKE_OPTION = re.compile(r"-(?![\d.]+$)")

HeaderTest = Callable[[Collection[str]], bool]
"""Whether a line with these column names is the header that the caller wants."""


class HeaderNotFound(InputError):
    """No line of the file has the columns that are wanted."""


@dataclass(frozen=True)
class ReadOptions:
    """What the user declares about a file, where the file itself is ambiguous.

    Attributes:
        missing: cells that stand for a missing value.
        values: cells to take literally, though they look like a code, a summary row or a typo.
        decimal: the decimal mark, `point` or `comma`.
        sheet: the worksheet to read.
    """

    encoding: str = "utf-8"
    missing: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    decimal: str = ""
    sheet: str = ""

    def __post_init__(self) -> None:
        if self.decimal and self.decimal not in DECIMAL_MARKS:
            raise InputError(f"--decimal must be point or comma, found {self.decimal!r}")
        for cell in self.values:
            if _is_among(cell, self.missing):
                raise InputError(f"{cell} is named by both --missing and --value; choose one")


@dataclass
class Sheet:
    """A table's header and rows. It reads numbers, since 1.084 depends on the rest of its column.

    Attributes:
        separator: empty for a workbook.
        warnings: what a reader should know about how the table was read.
    """

    path: Path
    options: ReadOptions
    header: list[str]
    separator: str
    rows: list["SheetRow"] = field(default_factory=list, repr=False)
    warnings: list[str] = field(default_factory=list)
    formats: dict[str, NumberFormat] = field(default_factory=dict, repr=False)

    @functools.cached_property
    def is_european(self) -> bool:
        """Whether it seems to come from a locale where a point separates thousands."""
        if self.separator in (";", ","):
            return self.separator == ";"
        return any(
            _DECIMAL_COMMA.fullmatch(cell) for row in self.rows for cell in row.cells.values()
        )

    @property
    def is_simulated(self) -> bool:
        return any(row.text("simulated").casefold() in ("true", "yes", "1") for row in self.rows)

    def drop_unanalysed(self) -> dict[str, str]:
        """Drop an export's rows whose `analysed` is false, and return the reason for each person.

        Raises:
            InputError: if no row is left.
        """
        kept, reasons = [], {}
        for row in self.rows:
            if row.text("analysed").casefold() == "false" and "status" in row.cells:
                reasons[row.text("participant")] = row.text("excluded") or row.text("status")
            else:
                kept.append(row)
        if not kept:
            raise InputError(
                f"{self.path}: analysed is false in every row, as nobody has finished without "
                "exclusion"
            )
        self.rows = kept
        return reasons

    def share_number_format(self, columns: Collection[str]) -> None:
        """Infer one number format from all these columns, since they hold the same measure."""
        cells = (row.cells.get(column, "") for row in self.rows for column in columns)
        # A workbook's number and its text "1.084" are equal strings that must stay apart.
        distinct = [cell for _, cell in {(type(cell), cell) for cell in cells}]
        present = [cell for cell in distinct if not _is_among(cell, self.options.missing)]
        found = infer_number_format(
            present, decimal=self.options.decimal, is_european=self.is_european
        )
        self.formats |= dict.fromkeys(columns, found)


@dataclass(frozen=True, eq=False)
class SheetRow:
    """One line's cells by column name. Reading a bad cell raises `InputError`, naming the line."""

    table: Sheet
    line: int
    cells: dict[str, str]

    def cell(self, column: str) -> str:
        """Return a cell as it is written, or "" if the table has no such column."""
        cell = self.cells.get(column, "")
        if isinstance(cell, UncalculatedFormula):
            raise self.error(
                f"{column} is a formula that was never calculated; open the workbook in Excel or "
                "LibreOffice, recalculate it and save it"
            )
        return cell

    def text(self, column: str) -> str:
        """Return a cell's text, or "" for a missing value."""
        cell = self.cell(column)
        return "" if is_missing_marker(cell) or self.is_declared_missing(column) else cell

    def number(self, column: str) -> float | None:
        """Return a cell's number, or None for a missing value."""
        cell = self.text(column)
        if not cell:
            return None
        if column not in self.table.formats:
            self.table.share_number_format([column])
        try:
            return self.table.formats[column].read(cell, self.is_declared_value(column))
        except InputError as error:
            raise self.error(f"{column} {error}") from None

    def is_declared_missing(self, column: str) -> bool:
        """Whether `--missing` names the cell."""
        return _is_among(self.cells.get(column, ""), self.table.options.missing)

    def is_declared_value(self, column: str) -> bool:
        """Whether `--value` names the cell."""
        return _is_among(self.cells.get(column, ""), self.table.options.values)

    @property
    def location(self) -> str:
        return f"{self.table.path}: line {self.line}"

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.location}: {cause}")

    def ambiguity_error(
        self, problem: str, cells: Iterable[str], *, missing_if: str = "", value_if: str = ""
    ) -> InputError:
        """Return an error that suggests the options which settle what `cells` mean.

        Args:
            missing_if: the case in which to add `--missing`. If empty, that is not suggested.
            value_if: likewise for `--value`.
        """
        values = [
            ("=" if _LOOKS_LIKE_OPTION.match(cell) else " ") + shlex.quote(cell)
            for cell in list(dict.fromkeys(cells))[:_MAX_OPTIONS_SUGGESTED]
        ]
        remedies = []
        for flag, case in (("--missing", missing_if), ("--value", value_if)):
            if case:
                remedies.append(f"{' '.join(flag + value for value in values)} if {case}")
        verb = "add" if missing_if and value_if else "correct it, or add"
        return self.error(f"{problem}; {verb} {', or '.join(remedies)}")


def read_sheet(path: Path, is_header: HeaderTest, wanted: str, options: ReadOptions) -> Sheet:
    """Return the table under the first line that `is_header` accepts. It has at least one row.

    Args:
        path: an .xlsx workbook or a file of separated text.
        wanted: a description of the header, for the error if there is none.

    Raises:
        InputError: naming the file and the line.
    """
    grids, is_workbook = read_grids(path, options.encoding, options.sheet)
    headers = {name: _find_header(grid, is_header) for name, grid in grids.items()}
    matches = [name for name, header in headers.items() if header]
    if not matches:
        raise HeaderNotFound(f"{path}: found no header row with {wanted}")
    if is_workbook and len(matches) > 1:
        raise InputError(
            f"{path}: several sheets hold such a table; choose with --sheet from "
            f"{', '.join(matches)}"
        )
    name = matches[0]
    sheet = Sheet(path, options, headers[name], separator="" if is_workbook else name)
    _read_body(sheet, grids[name])

    rows = sheet.rows
    for _ in range(_MAX_EXTRA_HEADER_ROWS):
        if len(rows) < 2 or not _is_extra_header(rows[0], rows[1:]):
            break
        labels = f"line {rows.pop(0).line} has labels where the rows below have numbers"
        sheet.warnings.append(f"{labels}, and is taken for a header")
    if not rows:
        raise InputError(f"{path}: there are no rows under the header")
    return sheet


@functools.lru_cache(maxsize=4096)
def column_name(heading: str) -> str:
    """Return a heading's key in a row: in lower case, with `_` for spaces, dots and hyphens."""
    return re.sub(r"[\s_.-]+", "_", unicodedata.normalize("NFC", heading.strip())).casefold()


@functools.lru_cache(maxsize=65_536)
def is_missing_marker(cell: str) -> bool:
    """Whether a cell is empty, or holds a usual word for a missing value such as NA."""
    return bool(_MISSING_MARKER.fullmatch(cell))


def _find_header(grid: Grid, is_header: HeaderTest) -> list[str]:
    """Advance the grid past its header, and return the column names if it has one."""
    with suppress(MalformedCsv):
        for _, cells in itertools.islice(grid, _MAX_LINES_ABOVE_HEADER + 1):
            if is_header(names := list(map(column_name, cells))):
                return names
    return []


def _read_body(sheet: Sheet, grid: Grid) -> None:
    """Fill in the sheet's rows, skipping blank lines and repeats of the header."""
    for column in filter(None, sheet.header):
        if sheet.header.count(column) > 1:
            raise InputError(f"{sheet.path}: two columns are called {column!r}")
    body = {
        line: cells
        for line, cells in grid
        if not all(map(is_missing_marker, cells)) and list(map(column_name, cells)) != sheet.header
    }
    # R's `write.table` starts every row with a name that has no heading.
    are_longer = all(len(cells) == len(sheet.header) + 1 for cells in body.values())
    has_names = len({cells[0] for cells in body.values()}) == len(body) > 1
    if are_longer and has_names and any(cells[-1] for cells in body.values()):
        sheet.header = ["", *sheet.header]
    width = len(sheet.header)
    for line, cells in body.items():
        row = SheetRow(sheet, line, dict(zip(sheet.header, cells, strict=False)))
        if any(cells[width:]):
            raise row.error(
                f"{len(cells)} cells under {width} columns; is a decimal comma not quoted?"
            )
        sheet.rows.append(row)


def _is_extra_header(row: SheetRow, below: list[SheetRow]) -> bool:
    """Whether a row holds question texts, units or a survey site's ids, rather than data.

    A row of data has a number, or a value that recurs further down its column.
    """
    filled = {column: cell for column, cell in row.cells.items() if not is_missing_marker(cell)}
    if any(_is_numeric_data(cell, below) for cell in filled.values()):
        return False
    has_numbers_below = False
    for other in below:
        for column, cell in filled.items():
            cell_below = other.cells.get(column, "")
            if cell_below.casefold() == cell.casefold():
                return False
            has_numbers_below = has_numbers_below or bool(parse_numeral(cell_below))
    return has_numbers_below


def _is_numeric_data(cell: str, below: list[SheetRow]) -> bool:
    numeral = parse_numeral(cell)
    if numeral is None:
        return isinstance(cell, UncalculatedFormula)
    if not numeral.label:
        return True
    # Headings such as "Trust (1)" and "2. How old are you?" parse as labelled points of a scale.
    if cell[0].isalpha():
        return any(cell in other.cells.values() for other in below)
    return not numeral.label.endswith(("?", "."))


def _is_among(cell: str, declared: tuple[str, ...]) -> bool:
    """Whether the user has declared a cell. A number matches in any spelling, as -99.0 does -99."""
    return bool(declared) and _comparison_key(cell) in map(_comparison_key, declared)


@functools.lru_cache(maxsize=65_536)
def _comparison_key(cell: str) -> float | str:
    numeral = parse_numeral(cell.strip())
    return numeral.value if numeral else unicodedata.normalize("NFC", cell.strip()).casefold()
