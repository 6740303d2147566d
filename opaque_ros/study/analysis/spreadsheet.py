"""Reads a table as a spreadsheet, a survey site or a statistics program saves it, or a person types it."""

import functools
import itertools
import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.analysis._sheets import MAX_BYTES as MAX_BYTES
from opaque_ros.study.analysis._sheets import Lines, Malformed, grids

_MAX_LINES_ABOVE = 30
_MAX_LABEL_ROWS = 3
_MISSING = re.compile(r"|n[./]?a\.?|#n/a|<na>|nan|null|#null!|\\n|none|nil|missing|\?|\.[a-z_]?|[-–—−]+", re.IGNORECASE)
"""What R, pandas, Excel, SPSS, Stata, SAS, databases and people write where there is no value."""
_ALSO_LEVELS = ("none", "nil", "null", "missing", "-", "−")
"""Each may name a condition too, as in "feedback: none", or the minus of a plus-and-minus design."""


class NoHeader(InputError):
    """No line of the file has the columns that are wanted."""


@dataclass(frozen=True)
class Row:
    """One line's cells by column name, without surrounding spaces. `missing` has the file's own codes for no value."""

    path: Path
    line: int
    cells: dict[str, str]
    missing: tuple[str, ...] = ()

    def text(self, column: str) -> str:
        """Empty where the value is missing."""
        cell = self.cells.get(column, "")
        return "" if _is_missing(cell, self.missing) else cell

    def label(self, column: str) -> str:
        """`text` for a column that names conditions."""
        cell = self.cells.get(column, "")
        is_level = cell.casefold() in _ALSO_LEVELS and not _is_code(cell, self.missing)
        return cell if is_level else self.text(column)

    def number(self, column: str) -> float | None:
        """With a decimal point or a decimal comma. Raises `InputError` for anything else, or what is ambiguous."""
        if not (cell := self.text(column)):
            return None
        if re.fullmatch(r"[-+−]?[1-9]\d{0,2},\d{3}", cell):
            raise self.error(f"{column} {cell!r} could have a decimal comma or a thousands separator; use a point")
        if (value := _number(cell)) is None:
            remedy = "if that means no value, name it with --missing"
            raise self.error(f"{column} must be a number, found {cell[:60]!r}; {remedy}")
        return value

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.path}: line {self.line}: {cause}")


def read_rows(
    path: Path,
    is_header: Callable[[Collection[str]], bool],
    wanted: str,
    *,
    encoding: str = "utf-8",
    missing: Sequence[str] = (),
    sheet: str = "",
    warn: Callable[[str], None] = lambda _: None,
) -> list[Row]:
    """The rows under the first line that `is_header` accepts, in an .xlsx workbook or in separated text.

    `warn` is told of each row of labels that is passed over.

    Raises:
        InputError: naming the file and the line; `wanted` describes the header.
    """
    candidates, is_workbook = grids(path, encoding, sheet)
    headed = {name: header for name, lines in candidates.items() if (header := _header(lines, is_header))}
    if not headed:
        raise NoHeader(f"{path}: found no header row with {wanted}")
    if is_workbook and len(headed) > 1:
        raise InputError(f"{path}: several sheets hold such a table; choose with --sheet from {', '.join(headed)}")
    name, header = next(iter(headed.items()))
    for column in filter(None, header):
        if header.count(column) > 1:
            raise InputError(f"{path}: two columns are called {column!r}")

    body = [(line, [cell.strip() for cell in cells]) for line, cells in candidates[name]]
    body = [(line, cells) for line, cells in body if not _is_blank(cells) and _names(cells) != header]
    if _has_row_names([cells for _, cells in body], len(header)):
        header = ["", *header]
    rows = [_row(path, line, header, cells, tuple(missing)) for line, cells in body]
    for _ in range(_MAX_LABEL_ROWS):
        if len(rows) > 1 and _is_labels(rows[0], rows[1:], header):
            warn(f"line {rows.pop(0).line} has labels where the rows below have numbers, and is taken for a header")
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
    return all(map(_MISSING.fullmatch, cells))


def _names(cells: list[str]) -> list[str]:
    return [column_name(cell) for cell in cells]


@functools.lru_cache(maxsize=4096)
def column_name(cell: str) -> str:
    """A heading as `Row` is keyed: in lower case, with `_` for any spaces, dots and hyphens."""
    return re.sub(r"[\s_.-]+", "_", cell.strip()).casefold()


def _has_row_names(body: list[list[str]], columns: int) -> bool:
    """R's `write.table` starts each row with a name of its own, and gives that column no heading."""
    one_longer = all(len(cells) == columns + 1 for cells in body)
    return one_longer and any(cells[-1] for cells in body) and len({cells[0] for cells in body}) == len(body) > 1


def _is_labels(row: Row, below: list[Row], header: list[str]) -> bool:
    """Whether a row holds questions' texts, units or a survey site's ids. Data has a number or a value that recurs."""
    filled = {column: cell.casefold() for column in header if (cell := row.text(column))}
    if any(_number(cell) is not None for cell in filled.values()):
        return False
    has_numbers_below = any(_number(other.text(column)) is not None for other in below for column in filled)
    shared = any(other.cells.get(column, "").casefold() == cell for other in below for column, cell in filled.items())
    return has_numbers_below and not shared


def _row(path: Path, line: int, header: list[str], cells: list[str], missing: tuple[str, ...]) -> Row:
    row = Row(path, line, dict(zip(header, cells, strict=False)), missing)
    if any(cells[len(header) :]):
        raise row.error(f"{len(cells)} cells under {len(header)} columns; is a decimal comma not quoted?")
    return row


@functools.lru_cache(maxsize=4096)
def _is_missing(cell: str, codes: tuple[str, ...]) -> bool:
    return bool(_MISSING.fullmatch(cell)) or _is_code(cell, codes)


def _is_code(cell: str, codes: tuple[str, ...]) -> bool:
    """A code that is a number matches however that is spelt, as -99.0 does -99."""
    if cell.casefold() in (code.strip().casefold() for code in codes):
        return True
    return _number(cell) is not None and _number(cell) in map(_number, codes)


def _number(cell: str) -> float | None:
    try:
        value = float(cell.replace("−", "-").replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
