"""Collects a report as its sections add to it, and writes it as a page and as files for a paper."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from opaque_ros.io.csv_writer import csv_text
from opaque_ros.io.files import write_private_folder
from opaque_ros.io.records import to_plain
from opaque_ros.performance import map_on_two_cores
from opaque_ros.study.analysis.export.files import listed_files
from opaque_ros.study.analysis.report.parts import (
    Heading,
    NumberCell,
    Paragraph,
    Part,
    Picture,
    Table,
    latex_document,
    latex_tabular,
    report_html,
)
from opaque_ros.study.analysis.report.plots import Figure, render_picture
from opaque_ros.study.protocol.names import claim_name

_SIMULATED_NOTICE = "SIMULATED participants: this is a rehearsal, and shows nothing about people."
_MAX_HEADING_IN_FILE_NAME = 60

_CONTENTS_FILE = "contents.csv"
_CONTENTS_HEADER = ("file", "shows")


class Report:
    """One analysis's results, in every form.

    Attributes:
        summary: the main findings as sentences, for a terminal.
        numbers: every result as plain data, for JSON.
        is_exploratory: whether the sections that follow are marked as exploratory.
    """

    def __init__(self, title: str, *, simulated: bool) -> None:
        self.summary: list[str] = []
        self.numbers: dict[str, Any] = {}
        self.is_exploratory = False
        self._title = title
        self._simulated = simulated
        self._parts: list[Part | Callable[[], Picture]] = []
        self._paper_paragraphs: dict[str, list[str]] = {}
        self._heading = self._section_name = ""
        self._file_names = {"contents", "report"}
        if simulated:
            self.summary.append(_SIMULATED_NOTICE)
            self.warning(_SIMULATED_NOTICE)

    def record(self, **results: object) -> None:
        """Add to `numbers`. A key that is there already, such as `anova`, gains the new entries."""
        for key, result in to_plain(results).items():
            self.numbers[key] = self.numbers[key] | result if key in self.numbers else result

    def heading(self, text: str, name: str = "") -> None:
        """Begin a section. Its files are named for `name`, or else for the heading."""
        self._heading, self._section_name = text, name or text
        self._parts.append(Heading(f"{text} (exploratory)" if self.is_exploratory else text))

    def warning(self, text: str) -> None:
        self._parts.append(Paragraph(text, warning=True))

    def paragraph(self, text: str, lead: str = "") -> None:
        self._parts.append(Paragraph(text, lead=lead))

    def finding(self, text: str) -> None:
        """Add a paragraph that is also in the summary."""
        self.summary.append(text)
        self.paragraph(text)

    def result(self, text: str) -> None:
        """Add a finding that is also in the results for a paper."""
        self.summary.append(text)
        self.paper_paragraph("results", text)

    def paper_paragraph(
        self, section: Literal["methods", "results"], text: str, lead: str = ""
    ) -> None:
        """Add a paragraph that is also in the plain text for a paper."""
        self._paper_paragraphs.setdefault(section, []).append(f"{lead} {text}".strip())
        self.paragraph(text, lead)

    def table(
        self, header: Sequence[str], rows: Iterable[Iterable[object]], name: str, caption: str = ""
    ) -> None:
        """Add a table, unless it is empty. Its files are named for the heading and `name`."""
        if cells := [list(map(_to_cell, row)) for row in rows]:
            caption = caption or f"{self._heading}."
            self._parts.append(Table(self._claim_file_name(name), caption, header, cells))

    def figure(self, draw: Callable[[Figure], None], name: str, caption: str) -> None:
        """Add a figure. `draw` fills an empty one, but only once the report is rendered."""
        name = self._claim_file_name(name)
        self._parts.append(lambda: render_picture(draw, name, caption, self._simulated))

    def html(self) -> str:
        return report_html(self._title, self._finished_parts, self._simulated)

    def write_files(self, folder: Path) -> None:
        """Write the figures, tables and text for a paper, and the whole report as LaTeX.

        Any file that an earlier report wrote here, and this one does not, is removed.
        """
        files: list[tuple[str, str, str | bytes]] = []
        for part in self._finished_parts:
            if isinstance(part, Picture):
                files.append((f"{part.name}.pdf", part.caption, part.pdf))
                files.append((f"{part.name}.png", part.caption, part.png))
            elif isinstance(part, Table):
                unrounded = ([getattr(cell, "value", cell) for cell in row] for row in part.rows)
                files.append((f"{part.name}.tex", part.caption, latex_tabular(part)))
                files.append((f"{part.name}.csv", part.caption, csv_text(part.header, unrounded)))
        notice = [_SIMULATED_NOTICE] if self._simulated else []
        for section, paragraphs in self._paper_paragraphs.items():
            text = "\n\n".join(notice + paragraphs)
            files.append((f"{section}.txt", f"The {section}, as plain text.", f"{text}\n"))
        document = latex_document(self._title, self._finished_parts)
        files.append(("report.tex", "The whole report.", document))

        contents = {name: content for name, _, content in files}
        contents[_CONTENTS_FILE] = csv_text(_CONTENTS_HEADER, (file[:2] for file in files))
        earlier = listed_files(folder / _CONTENTS_FILE, _CONTENTS_HEADER)
        write_private_folder(folder, contents, earlier)

    @functools.cached_property
    def _finished_parts(self) -> list[Part]:
        """Rendering the figures is slow, so a second process takes half of them."""
        undrawn = [part for part in self._parts if callable(part)]
        pictures = iter(map_on_two_cores(lambda render: render(), undrawn))
        return [next(pictures) if callable(part) else part for part in self._parts]

    def _claim_file_name(self, name: str) -> str:
        """Return a new name that is plain enough for LaTeX and for every file system."""
        words = f"{self._section_name[:_MAX_HEADING_IN_FILE_NAME]} {name}".casefold()
        if self._simulated:
            words = f"simulated {words}"
        in_ascii = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
        return claim_name("-".join(re.findall("[a-z0-9]+", in_ascii)), self._file_names, "-")


def _to_cell(value: object) -> str | NumberCell:
    if isinstance(value, int):
        return NumberCell(value, str(value))
    return value if isinstance(value, NumberCell) else str(value)
