"""Reads a CSV file as a spreadsheet saves it or a person types it."""

import csv
import io
import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from opaque_ros._files import read_text
from opaque_ros.errors import InputError

MAX_BYTES = 20_000_000
_MAX_LINES_ABOVE = 30
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


@dataclass(frozen=True)
class Row:
    """One line's cells by column name, without surrounding spaces. A missing value is empty."""

    path: Path
    line: int
    cells: dict[str, str]

    def text(self, column: str) -> str:
        cell = self.cells.get(column, "")
        return "" if cell.casefold() in _MISSING else cell

    def number(self, column: str) -> float | None:
        """With a decimal point or a decimal comma. Raises `InputError` for anything else, or what is ambiguous."""
        if not (cell := self.text(column)):
            return None
        if re.fullmatch(r"[-+−]?[1-9]\d{0,2},\d{3}", cell):
            raise self.error(f"{column} {cell!r} could have a decimal comma or a thousands separator; use a point")
        try:
            if math.isfinite(value := float(cell.replace("−", "-").replace(",", "."))):
                return value
        except ValueError:
            pass
        raise self.error(f"{column} must be a number, found {cell[:60]!r}")

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.path}: line {self.line}: {cause}")


def read_rows(path: Path, is_header: Callable[[Collection[str]], bool], wanted: str) -> list[Row]:
    """The rows under the first line that `is_header` accepts, split by a comma, a semicolon, a tab or a bar.

    Raises:
        InputError: naming the file and the line; `wanted` describes the header.
    """
    text = read_text(path, MAX_BYTES)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
        header: list[str] = []
        rows = []
        try:
            for cells in reader:
                names = [re.sub(r"[\s_-]+", "_", cell.strip()).casefold() for cell in cells]
                if not header and is_header(names):
                    header = _checked(path, names)
                elif not header and reader.line_num > _MAX_LINES_ABOVE:
                    break
                elif header and any(names) and names != header:
                    rows.append(_row(path, reader.line_num, header, cells))
        except csv.Error as error:
            if header:
                raise InputError(f"{path}: line {reader.line_num}: {error}") from error
        if header and not rows:
            raise InputError(f"{path}: there are no rows under the header")
        if header:
            return rows
    raise InputError(f"{path}: found no header row with {wanted}")


def _checked(path: Path, header: list[str]) -> list[str]:
    for name in filter(None, header):
        if header.count(name) > 1:
            raise InputError(f"{path}: two columns are called {name!r}")
    return header


def _row(path: Path, line: int, header: list[str], cells: list[str]) -> Row:
    row = Row(path, line, {name: cell.strip() for name, cell in zip(header, cells, strict=False)})
    if any(cell.strip() for cell in cells[len(header) :]):
        raise row.error(f"{len(cells)} cells under {len(header)} columns; is a decimal comma not quoted?")
    return row
