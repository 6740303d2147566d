"""Writes a report's figures, tables and text as separate files, for use in a paper."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from opaque_ros.io.csv_writer import csv_text
from opaque_ros.io.files import write_private_folder
from opaque_ros.study.analysis.report.latex import latex_document, latex_tabular
from opaque_ros.study.analysis.report.parts import NumberCell, Part, Picture, Table

RESERVED_NAMES = ("contents", "report")
"""No table or figure may have these names, which the folder's own files have."""

_CONTENTS_FILE = "contents.csv"
_CONTENTS_HEADER = ("file", "shows")


class _PaperFile(NamedTuple):
    name: str
    description: str
    content: str | bytes


def write_paper_files(
    folder: Path, title: str, parts: Sequence[Part], texts: Mapping[str, str]
) -> None:
    """Write the files, and remove any that an earlier report wrote here and this one does not.

    Args:
        texts: the plain text of the paper's sections, by name.

    Raises:
        InputError: naming a file that cannot be written or must not be replaced.
    """
    files = [file for part in parts for file in _files_for(part)]
    for section, text in texts.items():
        files.append(_PaperFile(f"{section}.txt", f"The {section}, as plain text.", f"{text}\n"))
    files.append(_PaperFile("report.tex", "The whole report.", latex_document(title, parts)))

    contents = {file.name: file.content for file in files}
    index = [(file.name, file.description) for file in files]
    contents[_CONTENTS_FILE] = csv_text(_CONTENTS_HEADER, index)
    write_private_folder(folder, contents, _earlier_files(folder))


def _files_for(part: Part) -> Iterator[_PaperFile]:
    if isinstance(part, Picture):
        yield _PaperFile(f"{part.name}.pdf", part.caption, part.render_pdf())
        yield _PaperFile(f"{part.name}.png", part.caption, part.png)
    elif isinstance(part, Table):
        unrounded = (map(_unrounded, row) for row in part.rows)
        yield _PaperFile(f"{part.name}.tex", part.caption, latex_tabular(part))
        yield _PaperFile(f"{part.name}.csv", part.caption, csv_text(part.header, unrounded))


def _unrounded(cell: str | NumberCell) -> object:
    return cell.value if isinstance(cell, NumberCell) else cell


def _earlier_files(folder: Path) -> set[str]:
    """Return the names that a report's table of contents in the folder lists."""
    contents = folder / _CONTENTS_FILE
    if not contents.is_file():
        return set()
    rows = csv.DictReader(contents.read_text("utf-8", "replace").splitlines())
    if not set(_CONTENTS_HEADER).issubset(rows.fieldnames or ()):
        return set()
    return {_CONTENTS_FILE, *(row["file"] for row in rows)}
