"""Writes a report's figures, tables and text as the files that a paper is made from."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from opaque_ros.io.csv_writer import csv_text
from opaque_ros.io.files import write_private_folder
from opaque_ros.study.analysis.report import latex
from opaque_ros.study.analysis.report.parts import NumberCell, Part, Picture, Table

_CONTENTS = "contents.csv"
RESERVED_NAMES = ("contents", "report")

_File = tuple[str, str, str | bytes]
"""A name, what the file shows, and its content."""


def write_paper_files(
    folder: Path, title: str, parts: Sequence[Part], texts: dict[str, str]
) -> None:
    """`texts` are plain paragraphs by name.

    What an earlier report wrote here, and this one does not, is removed.

    Raises:
        InputError: naming a file that cannot be written or must not be replaced.
    """
    files = [file for part in parts for file in _files(part)]
    files += [
        (f"{name}.txt", f"The {name}, as plain text.", f"{text}\n")
        for name, text in texts.items()
        if text
    ]
    files.append(("report.tex", "The whole report.", latex.document(title, parts)))
    files.append((_CONTENTS, "", csv_text(("file", "shows"), (file[:2] for file in files))))
    write_private_folder(
        folder, {name: content for name, _, content in files}, _listed(folder / _CONTENTS)
    )


def _files(part: Part) -> Iterator[_File]:
    if isinstance(part, Picture):
        yield f"{part.name}.pdf", part.caption, part.pdf()
        yield f"{part.name}.png", part.caption, part.png
    elif isinstance(part, Table):
        rows = (
            [cell.value if isinstance(cell, NumberCell) else cell for cell in row]
            for row in part.rows
        )
        yield f"{part.name}.tex", part.caption, latex.tabular(part)
        yield f"{part.name}.csv", part.caption, csv_text(part.header, rows)


def _listed(contents: Path) -> set[str]:
    if not contents.is_file():
        return set()
    lines = contents.read_text("utf-8", "replace").splitlines()
    names = {row["file"] for row in csv.DictReader(lines) if "file" in row and "shows" in row}
    return {*names, contents.name} if names else set()
