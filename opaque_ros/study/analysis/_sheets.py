"""The ways in which a file's bytes may be a grid of cells: each sheet of a workbook, or each separator of a text."""

import csv
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from opaque_ros._files import read_bytes
from opaque_ros.errors import InputError, choose

MAX_BYTES = 20_000_000
_MAX_UNPACKED_BYTES = 100_000_000
_MAX_CELLS = 5_000_000
_SEPARATORS = ",;\t| "
_ZIP = b"PK\x03\x04"
_UNREAD = {b"\xd0\xcf\x11\xe0": "an old .xls or a password-protected workbook", b"$FL": "an SPSS file"}

Lines = Iterator[tuple[int, list[str]]]
"""Each row's number in the file, from 1, and its cells."""


class Malformed(InputError):
    """A text's quotes do not pair up, which under the wrong separator is no fault of the file's."""


def grids(path: Path, encoding: str, sheet: str) -> tuple[dict[str, Lines], bool]:
    """The grids by name, and whether they are a workbook's sheets. Raises `InputError`, naming the file."""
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
        "name its encoding, such as --encoding cp1252 for Excel's CSV on Windows or --encoding utf-16 for its "
        "Unicode text, or save it as UTF-8"
    )
    try:
        text = content.decode(encoding)
    except LookupError:
        raise InputError(f"--encoding: {encoding!r} is unknown; try utf-8, cp1252, utf-16 or mac-roman") from None
    except UnicodeError as error:
        place = f" (byte {error.start})" if isinstance(error, UnicodeDecodeError) else ""
        raise InputError(f"{path}: this is not {encoding} text{place}; {remedy}") from error
    if "\0" in text.partition("\n")[0]:
        raise InputError(f"{path}: this is not {encoding} text (its first line has a NUL); {remedy}")
    return text.removeprefix("\ufeff")


def _split(path: Path, text: str, separator: str) -> Lines:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise Malformed(f"{path}: line {reader.line_num}: {error}") from error


def _sheets(path: Path, content: bytes, chosen: str) -> dict[str, Lines]:
    import openpyxl

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()) > _MAX_UNPACKED_BYTES:
            raise InputError(f"{path}: the workbook unpacks to more than the limit of {_MAX_UNPACKED_BYTES:,} bytes")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        found, room = {}, _MAX_CELLS
        for title in [choose(chosen, sheets, "sheet")] if chosen else sheets:
            sheets[title].reset_dimensions()  # Some programs state them wrongly.
            rows = []
            for cells in sheets[title].iter_rows(values_only=True):
                if (room := room - len(cells) - 1) < 0:
                    raise InputError(f"{path}: the workbook has more than the limit of {_MAX_CELLS:,} cells")
                rows.append(["" if cell is None else str(cell) for cell in cells])
            found[title] = rows
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"{path}: cannot be read as an .xlsx workbook ({error}); save it as .xlsx or CSV") from error
    return {title: enumerate(rows, 1) for title, rows in found.items()}
