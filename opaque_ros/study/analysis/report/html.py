"""A report as one self-contained page. Every piece of text is escaped."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from html import escape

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

_STYLE = """
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #1b2230; font: 1rem/1.5 system-ui, sans-serif; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d5dae1; }
nav { display: flex; flex-wrap: wrap; gap: .3rem 1.2rem; } a { color: #2b5596; }
p { overflow-wrap: anywhere; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: .95rem; }
th, td { padding: .25rem 1rem .25rem 0; border-bottom: 1px solid #e4e8ed; text-align: left; }
.number { text-align: right; } td.number { white-space: nowrap; }
figure { margin: 1.4rem 0; overflow-x: auto; } figcaption { color: #55607a; font-size: .9rem; }
img { max-width: 100%; }
.warning { padding: .8rem 1rem; border-radius: .4rem; background: #ffe9a8; font-weight: 700; }
"""


def report_html(title: str, parts: Iterable[Part], simulated: bool) -> str:
    tab = escape(title + " (simulated)" * simulated)
    head = (
        '<meta charset="utf-8"><meta name="viewport"'
        f' content="width=device-width"><title>{tab}</title>'
    )
    body = "\n".join(_with_contents(list(parts)))
    return (
        "<!doctype html><html"
        f' lang="en">{head}<style>{_STYLE}</style><main><h1>{escape(title)}</h1>{body}</main>\n'
    )


def _with_contents(parts: Sequence[Part]) -> Iterator[str]:
    """The links to the headings stand before the first of them."""
    headings = {place: part for place, part in enumerate(parts) if isinstance(part, Heading)}
    links = "".join(
        f'<a href="#part-{place}">{escape(part.text)}</a>' for place, part in headings.items()
    )
    for place, part in enumerate(parts):
        if place == min(headings, default=None):
            yield f'<nav aria-label="Contents">{links}</nav>'
        yield _rendered(part, place)


def _rendered(part: Part, place: int) -> str:
    match part:
        case Heading():
            return f'<h2 id="part-{place}">{escape(part.text)}</h2>'
        case Paragraph(warning=True):
            return f'<p class="warning">{escape(part.text)}</p>'
        case Paragraph():
            return f"<p>{_prose(part.text)}</p>"
        case Table():
            return (
                "<figure"
                f' tabindex="0"><figcaption>{_prose(part.caption)}</figcaption>{_table(part)}</figure>'
            )
        case Picture():
            source = f"data:image/png;base64,{base64.b64encode(part.png).decode()}"
            image = f'<img src="{source}" alt="{escape(part.caption)}" width="{part.width}">'
            return f"<figure>{image}<figcaption>{_prose(part.caption)}</figcaption></figure>"


def _prose(text: str) -> str:
    return "".join(
        f"<i>{piece}</i>" if place % 2 else escape(piece)
        for place, piece in enumerate(SYMBOL.split(text))
    )


def _table(table: Table) -> str:
    classes = [' class="number"' * table.is_numeric(column) for column in range(len(table.header))]

    def line(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(
            f"<{tag}{own}>{cell}</{tag}>" for own, cell in zip(classes, cells, strict=True)
        )

    header = line(
        "th",
        (f"<i>{name}</i>" if name in SYMBOL_HEADINGS else escape(name) for name in table.header),
    )
    return f"<table>{header}{''.join(line('td', (escape(shown(cell)) for cell in row)) for row in table.rows)}</table>"
