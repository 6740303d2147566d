"""Turns a file into candidate grids of cells: one per worksheet, or one per possible separator."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opaque_ros.errors import InputError, choose
from opaque_ros.io.files import read_bytes
from opaque_ros.study.analysis.data.tables.numerals import StoredNumber

MAX_BYTES = 20_000_000
_MAX_UNPACKED_BYTES = 100_000_000
_MAX_WORKBOOK_CELLS = 5_000_000
_SEPARATORS = ",;\t| "
_ZIP_SIGNATURE = b"PK\x03\x04"
_UNSUPPORTED_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old .xls or a password-protected workbook",
    b"$FL": "an SPSS file",
}
_FORMULA_TAG = re.compile(rb"<(\w+:)?f[ >/]")
_CALCULATE_ON_LOAD = re.compile(rb"fullCalcOnLoad=.(1|true)")

Grid = Iterator[tuple[int, list[str]]]
"""Each row's line number, from 1, and its cells without surrounding spaces."""


class MalformedCsv(InputError):
    """The quotes do not pair up. A sound file can give this when split at the wrong separator."""


class UncalculatedFormula(str):
    """A formula without a stored result, because the program that wrote it cannot calculate."""


def read_grids(path: Path, encoding: str, sheet: str) -> tuple[dict[str, Grid], bool]:
    """Return the grids by worksheet or by separator, and whether the file is a workbook.

    Raises:
        InputError: naming the file and the cause.
    """
    content = read_bytes(path, MAX_BYTES)
    for signature, file_type in _UNSUPPORTED_SIGNATURES.items():
        if content.startswith(signature):
            raise InputError(f"{path}: this is {file_type}; save it as .xlsx or CSV")
    if not content.startswith(_ZIP_SIGNATURE):
        text = _decode(path, content, encoding)
        return {separator: _split(path, text, separator) for separator in _SEPARATORS}, False
    try:
        sheets = _read_workbook(path, content, sheet)
    except (InputError, ImportError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(
            f"{path}: cannot be read as an .xlsx workbook ({error}); save it as .xlsx or CSV"
        ) from error
    texts = {title: ([cell or "" for cell in row] for row in sheets[title]) for title in sheets}
    return {title: enumerate(rows, 1) for title, rows in texts.items()}, True


def _decode(path: Path, content: bytes, encoding: str) -> str:
    def wrong_encoding(evidence: str) -> InputError:
        return InputError(
            f"{path}: this is not {encoding} text{evidence}; name its encoding, such as --encoding "
            "cp1252 for Excel's CSV on Windows or --encoding utf-16 for its Unicode text, or save "
            "it as UTF-8"
        )

    try:
        text = content.decode(encoding)
    except LookupError:
        raise InputError(
            f"--encoding: {encoding!r} is unknown; try utf-8, cp1252, utf-16 or mac-roman"
        ) from None
    except UnicodeError as error:
        position = f" (byte {error.start})" if isinstance(error, UnicodeDecodeError) else ""
        raise wrong_encoding(position) from error
    if "\0" in text.partition("\n")[0]:
        raise wrong_encoding(" (its first line has a NUL)")
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))


def _split(path: Path, text: str, separator: str) -> Grid:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise MalformedCsv(f"{path}: line {reader.line_num}: {error}") from error


def _read_workbook(path: Path, content: bytes, sheet: str) -> dict[str, list[list[str | None]]]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path}: the workbook unpacks to more than the limit of {_MAX_UNPACKED_BYTES:,} bytes"
        )
    sheets: dict[str, list[list[str | None]]] = {}
    for title, _, cells in _workbook_rows(path, content, sheet, formulas=False):
        sheets.setdefault(title, []).append([_cell_text(cell) for cell in cells])

    worksheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
    if any(map(_FORMULA_TAG.search, worksheets)):
        placeholders: list[str | None] = [None]
        # XlsxWriter, which pandas uses, stores 0 as every result and asks the reader to calculate.
        if _CALCULATE_ON_LOAD.search(archive.read("xl/workbook.xml")):
            placeholders.append("0")
        for title, row_index, cells in _workbook_rows(path, content, sheet, formulas=True):
            results = sheets[title][row_index]
            for index, cell in enumerate(cells):
                if cell.data_type == "f" and results[index] in placeholders:
                    results[index] = UncalculatedFormula("=")
    return sheets


def _workbook_rows(
    path: Path, content: bytes, sheet: str, *, formulas: bool
) -> Iterator[tuple[str, int, Any]]:
    """Yield each row's sheet, index and cells, which hold either formulas or their results."""
    import openpyxl  # It is slow to load, and most tables are CSV.

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=not formulas)
    worksheets: dict[str, Any] = {worksheet.title: worksheet for worksheet in book.worksheets}
    titles = [choose(sheet, worksheets, "sheet")] if sheet else list(worksheets)
    cell_count = 0
    for title in titles:
        worksheets[title].reset_dimensions()  # Some programs state them wrongly.
        for index, cells in enumerate(worksheets[title].iter_rows()):
            cell_count += len(cells) + 1  # Empty rows take time too.
            if cell_count > _MAX_WORKBOOK_CELLS:
                raise InputError(
                    f"{path}: the workbook has more than the limit of {_MAX_WORKBOOK_CELLS:,} cells"
                )
            yield title, index, cells


def _cell_text(cell: Any) -> str | None:
    """Return None for a cell that holds nothing, and "" for a formula whose result is no text."""
    if cell.value is None:
        return "" if cell.data_type == "str" else None
    if isinstance(cell.value, float):
        return StoredNumber(cell.value)
    return unicodedata.normalize("NFC", str(cell.value).strip())
