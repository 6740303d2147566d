"""What a report is made of, and how these parts are rendered as HTML, LaTeX and CSV."""

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from opaque_ros.io.html import render_page

SYMBOL_HEADINGS = ("n", "M", "SD", "SS", "F", "t", "df", "p", "d", "r")
"""The column headings that APA style sets in italics."""

_SYMBOL_IN_TEXT = re.compile(r"(?<![\w'’-])([Ft](?=\(\d)|(?:[pdrnNM]|SD)(?= [=<>] ))")
_ESCAPES = str.maketrans(
    {
        **{chr(control_code): " " for control_code in range(32)},
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        # After the end of a row, these would be read as its options.
        **{sign: f"{{{sign}}}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "<": "$<$",
        ">": "$>$",
        "×": r"$\times$",
        "±": r"$\pm$",
        "−": "$-$",
        "α": r"$\alpha$",
        "ε": r"$\varepsilon$",
        "η": r"$\eta$",
        "²": "$^2$",
    }
)
_HYPHEN_AS_MINUS = re.compile(r"(?<![\w.-])-(?=\.?\d)")
_MAX_UNWRAPPED_CELL_LENGTH = 60
_DOCUMENT = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx,adjustbox}
\date{}
\title{%s}
\begin{document}
\maketitle

%s

\end{document}
"""
_CAPTIONED = r"""\begin{center}
\adjustbox{max width=\linewidth, max totalheight=0.85\textheight}{%s}\\*[1ex]
{\small %s}
\end{center}"""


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
    """A figure. `name` is that of its files, without a suffix, and `width` is in CSS pixels."""

    kind: ClassVar = "picture"
    name: str
    caption: str
    width: int
    png: bytes
    pdf: bytes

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


def latex_document(title: str, parts: Iterable[Part]) -> str:
    """Return the whole report. It includes each table and figure from a file of its own."""
    return _DOCUMENT % (_escape(title), "\n\n".join(map(_latex_of, parts)))


def latex_tabular(table: Table) -> str:
    """Return a table for the booktabs package, without a float or a caption."""
    types = ""
    for column, is_numeric in enumerate(table.numeric_columns()):
        is_long = any(len(str(row[column])) > _MAX_UNWRAPPED_CELL_LENGTH for row in table.rows)
        types += "r" if is_numeric else "p{8cm}" if is_long else "l"
    header = [f"${name}$" if name in SYMBOL_HEADINGS else _escape(name) for name in table.header]
    body = ([_escape(str(cell)) for cell in row] for row in table.rows)
    first, *rest = (" & ".join(cells) + r" \\" for cells in (header, *body))
    opening = f"% {' '.join(table.caption.split())}", rf"\begin{{tabular}}{{{types}}}", r"\toprule"
    return "\n".join([*opening, first, r"\midrule", *rest, r"\bottomrule", r"\end{tabular}", ""])


def _latex_of(part: Part) -> str:
    match part:
        case Heading():
            return _command("section*", _escape(part.text))
        case Paragraph(warning=True):
            return _command("textbf", _escape(part.text))
        case Paragraph(lead=lead) if lead:
            return f"{_command('textbf', _escape(lead))} {_prose(part.text)}"
        case Paragraph():
            return _prose(part.text)
        case Table():
            return _CAPTIONED % (_command("input", f"{part.name}.tex"), _prose(part.caption))
        case Picture():
            return _CAPTIONED % (
                _command("includegraphics", f"{part.name}.pdf"),
                _prose(part.caption),
            )


def _prose(text: str) -> str:
    return "".join(
        _command("textit", piece) if is_symbol else _escape(piece)
        for piece, is_symbol in split_symbols(text)
    )


def _command(name: str, argument: str) -> str:
    return f"\\{name}{{{argument}}}"


def _escape(text: str) -> str:
    return _HYPHEN_AS_MINUS.sub("−", text).translate(_ESCAPES)
