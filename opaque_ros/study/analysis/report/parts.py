"""What a report is made of. The page, the LaTeX and the CSV files are renderings of these parts."""

import base64
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from opaque_ros.io.html import render_page

SYMBOL_HEADINGS = ("n", "M", "SD", "SS", "F", "t", "df", "p", "d", "r")
"""The column headings that APA style sets in italics."""

_SYMBOL_IN_TEXT = re.compile(r"(?<![\w'’-])([Ft](?=\(\d)|(?:[pdrnNM]|SD)(?= [=<>] ))")


class NumberCell(NamedTuple):
    """A number in a table. It is shown as `text`, and a CSV file gets the unrounded `value`."""

    value: float | None
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Heading:
    kind: ClassVar = "heading"
    text: str


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    text: str
    warning: bool = False
    lead: str = ""
    """Opens the paragraph, in bold."""


@dataclass(frozen=True)
class Table:
    """A table. `name` is that of its files, without a suffix."""

    kind: ClassVar = "table"
    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | NumberCell]]

    def numeric_columns(self) -> list[bool]:
        """Whether each column holds numbers, and so is aligned to the right."""
        return [
            any(isinstance(row[column], NumberCell) for row in self.rows)
            for column in range(len(self.header))
        ]


@dataclass(frozen=True)
class Picture:
    """A figure, which is rendered in each format only when that is needed.

    Attributes:
        name: that of its files, without a suffix.
        width: in CSS pixels.
    """

    kind: ClassVar = "picture"
    name: str
    caption: str
    width: int
    render_png: Callable[[], bytes]
    render_pdf: Callable[[], bytes]

    @functools.cached_property
    def png(self) -> bytes:
        return self.render_png()

    def data_uri(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


Part = Heading | Paragraph | Table | Picture


def split_symbols(text: str) -> list[tuple[str, bool]]:
    """Split text into pieces, each with whether it is a statistical symbol to set in italics."""
    pieces = _SYMBOL_IN_TEXT.split(text)
    return [(piece, index % 2 == 1) for index, piece in enumerate(pieces)]


def report_html(title: str, parts: Sequence[Part], simulated: bool) -> str:
    """Return the page. Its table of contents stands before the first heading."""
    headings = {index: part.text for index, part in enumerate(parts) if isinstance(part, Heading)}
    return render_page(
        "study/analysis/report/report.html",
        title=f"{title} (simulated)" if simulated else title,
        heading=title,
        parts=parts,
        headings=headings,
        split_symbols=split_symbols,
        symbol_headings=SYMBOL_HEADINGS,
    )
