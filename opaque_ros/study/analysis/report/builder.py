"""Collects a report as its sections add to it, and renders it when it is complete."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from opaque_ros.io.records import to_plain
from opaque_ros.performance import map_on_two_cores
from opaque_ros.study.analysis.report.paper_files import RESERVED_NAMES, write_paper_files
from opaque_ros.study.analysis.report.parts import (
    Heading,
    NumberCell,
    Paragraph,
    Part,
    Picture,
    Table,
    report_html,
)
from opaque_ros.study.analysis.report.plots import Axes
from opaque_ros.study.protocol.names import claim_name

_SIMULATED_NOTICE = "SIMULATED participants: this is a rehearsal, and shows nothing about people."
_MAX_HEADING_IN_FILE_NAME = 60


@dataclass(frozen=True)
class _UndrawnFigure:
    name: str
    caption: str
    panel_count: int
    draw: Callable[[Sequence[Axes]], None]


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
        self._parts: list[Part | _UndrawnFigure] = []
        self._paper_paragraphs: dict[str, list[str]] = {}
        self._heading = self._section_name = ""
        self._file_names = set(RESERVED_NAMES)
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

    def paper_paragraph(
        self, section: Literal["methods", "results"], text: str, lead: str = ""
    ) -> None:
        """Add a paragraph that is also in the plain text for a paper."""
        self._paper_paragraphs.setdefault(section, []).append(f"{lead} {text}".strip())
        self.paragraph(text, lead)

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Iterable[object]],
        *,
        name: str = "table",
        caption: str = "",
    ) -> None:
        """Add a table. Its files are named for the current heading and `name`."""
        cells = [[_to_cell(value) for value in row] for row in rows]
        caption = caption or f"{self._heading}."
        self._parts.append(Table(self._claim_file_name(name), caption, header, cells))

    def figure(
        self,
        panel_count: int,
        draw: Callable[[Sequence[Axes]], None],
        *,
        name: str = "figure",
        caption: str,
    ) -> None:
        """Add a figure. `draw` fills its row of panels, but only once the report is rendered."""
        self._parts.append(_UndrawnFigure(self._claim_file_name(name), caption, panel_count, draw))

    def render_figures(self) -> None:
        """Render every figure's files now. That is slow, so a second process takes half of them."""
        parts = self._finished_parts
        pictures = {index: part for index, part in enumerate(parts) if isinstance(part, Picture)}
        rendered = map_on_two_cores(
            lambda part: (part.png, part.render_pdf()), [*pictures.values()]
        )
        for (index, picture), (png, pdf) in zip(pictures.items(), rendered, strict=True):
            parts[index] = replace(
                picture,
                render_png=functools.partial(bytes, png),
                render_pdf=functools.partial(bytes, pdf),
            )

    def html(self) -> str:
        return report_html(self._title, self._finished_parts, self._simulated)

    def write_files(self, folder: Path) -> None:
        """Write the figures, tables and text for a paper, and the whole report as LaTeX."""
        notice = [_SIMULATED_NOTICE] if self._simulated else []
        texts = {
            section: "\n\n".join(notice + paragraphs)
            for section, paragraphs in self._paper_paragraphs.items()
        }
        write_paper_files(folder, self._title, self._finished_parts, texts)

    @functools.cached_property
    def _finished_parts(self) -> list[Part]:
        return [
            self._draw(part) if isinstance(part, _UndrawnFigure) else part for part in self._parts
        ]

    def _draw(self, figure: _UndrawnFigure) -> Picture:
        # Matplotlib is slow to load, and neither the numbers nor the export need it.
        from opaque_ros.study.analysis.report.plots import draw_panels, to_picture

        drawn = draw_panels(figure.panel_count, figure.draw, simulated=self._simulated)
        return to_picture(drawn, figure.name, figure.caption)

    def _claim_file_name(self, name: str) -> str:
        """Return a new name that is plain enough for LaTeX and for every file system."""
        words = f"{self._section_name[:_MAX_HEADING_IN_FILE_NAME]} {name}".casefold()
        if self._simulated:
            words = f"simulated {words}"
        in_ascii = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
        return claim_name("-".join(re.findall("[a-z0-9]+", in_ascii)), self._file_names, "-")


def _to_cell(value: object) -> str | NumberCell:
    if isinstance(value, NumberCell):
        return value
    return NumberCell(value, str(value)) if isinstance(value, int) else str(value)
