"""A report as LaTeX: a file for each table, to `\\input` in a paper, and a document that holds them
all.
"""

import re
from collections.abc import Iterable

from opaque_ros.study.analysis.report.parts import (
    SYMBOL,
    SYMBOL_HEADINGS,
    Heading,
    Paragraph,
    Part,
    Picture,
    Table,
    shown,
)

_SPELT = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{
        sign: f"{{{sign}}}" for sign in "[]*"
    },  # After a row's end, these would be read as its options.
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
_ESCAPES = str.maketrans(_SPELT | dict.fromkeys(map(chr, range(32)), " "))
_MINUS = re.compile(r"(?<![\w.-])-(?=\.?\d)")
_LONGEST_UNBROKEN = 60
_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx,adjustbox}
\date{}
"""


def document(title: str, parts: Iterable[Part]) -> str:
    body = "\n\n".join(map(_rendered, parts))
    return f"{_PREAMBLE}\\title{{{_text(title)}}}\n\\begin{{document}}\n\\maketitle\n\n{body}\n\n\\end{{document}}\n"


def tabular(table: Table) -> str:
    """Without a float or a caption, which are the paper's own. It needs the booktabs package."""
    columns = "".join(_alignment(table, column) for column in range(len(table.header)))
    header = (f"${name}$" if name in SYMBOL_HEADINGS else _text(name) for name in table.header)
    lines = [
        f"% {' '.join(table.caption.split())}",
        f"\\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _row(header),
        r"\midrule",
        *(_row(_text(shown(cell)) for cell in row) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _alignment(table: Table, column: int) -> str:
    if table.is_numeric(column):
        return "r"
    return (
        "p{8cm}" if any(len(shown(row[column])) > _LONGEST_UNBROKEN for row in table.rows) else "l"
    )


def _rendered(part: Part) -> str:
    match part:
        case Heading():
            return f"\\section*{{{_text(part.text)}}}"
        case Paragraph():
            return f"\\textbf{{{_text(part.text)}}}" if part.warning else _prose(part.text)
        case Table():
            return _captioned(f"\\input{{{part.name}.tex}}", part.caption)
        case Picture():
            return _captioned(f"\\includegraphics{{{part.name}.pdf}}", part.caption)


def _captioned(content: str, caption: str) -> str:
    fitted = f"\\adjustbox{{max width=\\linewidth, max totalheight=0.85\\textheight}}{{{content}}}"
    return f"\\begin{{center}}\n{fitted}\\\\*[1ex]\n{{\\small {_prose(caption)}}}\n\\end{{center}}"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _prose(text: str) -> str:
    pieces = enumerate(SYMBOL.split(text))
    return "".join(f"\\textit{{{piece}}}" if place % 2 else _text(piece) for place, piece in pieces)


def _text(text: str) -> str:
    return _MINUS.sub("−", text).translate(_ESCAPES)
