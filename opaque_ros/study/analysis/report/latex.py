"""Renders a report's parts as LaTeX: each table for use in a paper, and one whole document."""

import re
from collections.abc import Iterable

from opaque_ros.study.analysis.report.parts import (
    SYMBOL_HEADINGS,
    Heading,
    Paragraph,
    Part,
    Picture,
    Table,
    split_symbols,
)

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
_PREAMBLE = (
    r"\documentclass{article}",
    r"\usepackage[T1]{fontenc}",
    r"\usepackage[margin=2cm]{geometry}",
    r"\usepackage{booktabs,graphicx,adjustbox}",
    r"\date{}",
)
_FIT_TO_PAGE = r"\adjustbox{max width=\linewidth, max totalheight=0.85\textheight}"


def latex_document(title: str, parts: Iterable[Part]) -> str:
    """Return the whole report. It includes each table and figure from a file of its own."""
    lines = [*_PREAMBLE, _command("title", _escape(title)), r"\begin{document}", r"\maketitle", ""]
    for part in parts:
        lines += [_render(part), ""]
    return "\n".join([*lines, r"\end{document}", ""])


def latex_tabular(table: Table) -> str:
    """Return a table for the booktabs package, without a float or a caption."""
    header = (f"${name}$" if name in SYMBOL_HEADINGS else _escape(name) for name in table.header)
    lines = [
        f"% {' '.join(table.caption.split())}",
        r"\begin{tabular}{" + _column_types(table) + "}",
        r"\toprule",
        _row(header),
        r"\midrule",
        *(_row(_escape(str(cell)) for cell in row) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _render(part: Part) -> str:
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
            return _with_caption(_command("input", f"{part.name}.tex"), part.caption)
        case Picture():
            return _with_caption(_command("includegraphics", f"{part.name}.pdf"), part.caption)


def _with_caption(content: str, caption: str) -> str:
    lines = (
        r"\begin{center}",
        _FIT_TO_PAGE + "{" + content + r"}\\*[1ex]",
        r"{\small " + _prose(caption) + "}",
        r"\end{center}",
    )
    return "\n".join(lines)


def _column_types(table: Table) -> str:
    types = ""
    for column, is_numeric in enumerate(table.numeric_columns()):
        if is_numeric:
            types += "r"
        elif any(len(str(row[column])) > _MAX_UNWRAPPED_CELL_LENGTH for row in table.rows):
            types += "p{8cm}"
        else:
            types += "l"
    return types


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _prose(text: str) -> str:
    return "".join(
        _command("textit", piece) if is_symbol else _escape(piece)
        for piece, is_symbol in split_symbols(text)
    )


def _command(name: str, argument: str) -> str:
    return f"\\{name}{{{argument}}}"


def _escape(text: str) -> str:
    return _HYPHEN_AS_MINUS.sub("−", text).translate(_ESCAPES)
