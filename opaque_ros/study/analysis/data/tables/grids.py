"""The ways in which a file's bytes may be a grid of cells: each sheet of a workbook, or each
separator of a text.
"""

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
_MAX_CELLS = 5_000_000
_SEPARATORS = ",;\t| "
_ZIP = b"PK\x03\x04"
_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old .xls or a password-protected workbook",
    b"$FL": "an SPSS file",
}
_FORMULA = re.compile(rb"<(\w+:)?f[ >/]")
_NOT_CALCULATED = re.compile(rb"fullCalcOnLoad=.(1|true)")

Lines = Iterator[tuple[int, list[str]]]
"""Each row's number in the file, from 1, and its cells without surrounding spaces."""


class Malformed(InputError):
    """A text's quotes do not pair up, which under the wrong separator is no fault of the file's."""


class Uncalculated(str):
    """A formula whose result the workbook does not hold, since the program that wrote it cannot
    calculate.
    """


def grids(path: Path, encoding: str, sheet: str) -> tuple[dict[str, Lines], bool]:
    """The grids by name, and whether they are a workbook's sheets.

    Raises `InputError`, naming the file.
    """
    content = read_bytes(path, MAX_BYTES)
    for signature, what in _UNREAD.items():
        if content.startswith(signature):
            raise InputError(f"{path}: this is {what}; save it as .xlsx or CSV")
    if content.startswith(_ZIP):
        return _sheets(path, content, sheet), True
    text = _decoded(path, content, encoding)
    return {separator: _split(path, text, separator) for separator in _SEPARATORS}, False


def _decoded(path: Path, content: bytes, encoding: str) -> str:
    remedy = (
        "name its encoding, such as --encoding cp1252 for Excel's CSV on Windows or --encoding "
        "utf-16 for its Unicode text, or save it as UTF-8"
    )
    try:
        text = content.decode(encoding)
    except LookupError:
        raise InputError(
            f"--encoding: {encoding!r} is unknown; try utf-8, cp1252, utf-16 or mac-roman"
        ) from None
    except UnicodeError as error:
        place = f" (byte {error.start})" if isinstance(error, UnicodeDecodeError) else ""
        raise InputError(f"{path}: this is not {encoding} text{place}; {remedy}") from error
    if "\0" in text.partition("\n")[0]:
        raise InputError(
            f"{path}: this is not {encoding} text (its first line has a NUL); {remedy}"
        )
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))


def _split(path: Path, text: str, separator: str) -> Lines:
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise Malformed(f"{path}: line {reader.line_num}: {error}") from error


def _sheets(path: Path, content: bytes, chosen: str) -> dict[str, Lines]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path}: the workbook unpacks to more than the limit of {_MAX_UNPACKED_BYTES:,} "
                "bytes"
            )
        found = {
            title: list(map(_texts, rows))
            for title, rows in _read_book(path, content, chosen, formulas=False)
        }
        if any(
            _FORMULA.search(archive.read(name))
            for name in archive.namelist()
            if "worksheets/" in name
        ):
            # XlsxWriter, which pandas uses, stores 0 as every result, and asks whoever opens the
            # file to calculate.
            placeholders = (
                (None, "0") if _NOT_CALCULATED.search(archive.read("xl/workbook.xml")) else (None,)
            )
            for title, rows in _read_book(path, content, chosen, formulas=True):
                for texts, cells in zip(found[title], rows, strict=True):
                    for index, cell in enumerate(cells):
                        if cell.data_type == "f" and texts[index] in placeholders:
                            texts[index] = Uncalculated("=")
    except (InputError, ImportError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(
            f"{path}: cannot be read as an .xlsx workbook ({error}); save it as .xlsx or CSV"
        ) from error
    return {
        title: enumerate(([text or "" for text in row] for row in rows), 1)
        for title, rows in found.items()
    }


def _read_book(
    path: Path, content: bytes, chosen: str, *, formulas: bool
) -> Iterator[tuple[str, Iterator[Any]]]:
    """Each sheet's title and rows of cells, which hold either their formulas or the stored
    results.
    """
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=not formulas)
    sheets, room = {sheet.title: sheet for sheet in book.worksheets}, _MAX_CELLS

    def rows_of(sheet: Any) -> Iterator[Any]:
        nonlocal room
        sheet.reset_dimensions()  # Some programs state them wrongly.
        for cells in sheet.iter_rows():
            if (room := room - len(cells) - 1) < 0:
                raise InputError(
                    f"{path}: the workbook has more than the limit of {_MAX_CELLS:,} cells"
                )
            yield cells

    for title in [choose(chosen, sheets, "sheet")] if chosen else sheets:
        yield title, rows_of(sheets[title])


def _texts(cells: Any) -> list[str | None]:
    """None where a cell holds nothing, which differs from a formula's result of empty text."""
    texts: list[str | None] = []
    for cell in cells:
        if cell.value is None:
            texts.append("" if cell.data_type == "str" else None)
        elif isinstance(cell.value, float):
            texts.append(StoredNumber(cell.value))
        else:
            texts.append(unicodedata.normalize("NFC", str(cell.value).strip()))
    return texts
