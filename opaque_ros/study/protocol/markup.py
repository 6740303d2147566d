"""Simple formatting in a protocol's texts: Markdown, read into a tree that a page draws without
parsing any markup.
"""

import functools
import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

_TEXTS_REMEMBERED = 4096
_TAGS = {
    "paragraph": "p",
    "heading": "h2",
    "emphasis": "em",
    "strong": "strong",
    "codespan": "code",
    "list_item": "li",
    "block_quote": "blockquote",
    "linebreak": "br",
    "thematic_break": "hr",
}
_LINKABLE = ("https://", "http://", "mailto:")
_NOT_READ = (
    "raw_html",
    "block_html",
    "indent_code",
    "fenced_code",
    "setex_heading",
    "ref_link",
    "inline_html",
)
"""Rules that would swallow or restyle what was meant as plain text."""


@dataclass(frozen=True)
class Span:
    """An HTML element or, with no `tag`, plain `text`.

    A link and a picture have an `address`. A picture's `text` describes it, and a numbered list's
    is its first number.
    """

    tag: str = ""
    text: str = ""
    address: str = ""
    children: tuple["Span", ...] = ()


@functools.lru_cache(maxsize=_TEXTS_REMEMBERED)
def parse_markdown(text: str, inline: bool = False) -> tuple[Span, ...]:
    """`inline` is for a label, in which "1." starts no list."""
    markdown = _markdown()
    return _spans(markdown.inline(text, {"ref_links": {}}) if inline else markdown(text))


def walk(spans: Iterable[Span]) -> Iterator[Span]:
    for span in spans:
        yield span
        yield from walk(span.children)


@functools.cache
def _markdown() -> Any:
    import mistune

    markdown = mistune.create_markdown(renderer=None)
    block = markdown.block
    for rules in (block.rules, block.list_rules, block.block_quote_rules, markdown.inline.rules):
        rules[:] = [rule for rule in rules if rule not in _NOT_READ]
    return markdown


@functools.cache
def _escapes_code() -> bool:
    """Whether code comes escaped for HTML, as from mistune 3.0.

    Undoing that blindly would change a typed `&lt;`.
    """
    return bool(_markdown().inline("`<`", {"ref_links": {}})[0]["raw"] != "<")


def _spans(tokens: Iterable[dict[str, Any]]) -> tuple[Span, ...]:
    return tuple(_span(token) for token in tokens if token["type"] != "blank_line")


def _span(token: dict[str, Any]) -> Span:
    kind, attributes = token["type"], token.get("attrs", {})
    children = _spans(token.get("children", ()))
    address = attributes.get("url", "").replace(
        "&amp;", "&"
    )  # mistune 3.0 has escaped it for HTML.
    if kind == "image":
        return Span("img", "".join(span.text for span in walk(children)), unquote(address))
    if kind == "link" and address.startswith(_LINKABLE):
        return Span("a", address=address, children=children)
    if kind == "codespan" and _escapes_code():
        return Span("code", html.unescape(token["raw"]))
    if kind == "list":
        return Span(
            "ol" if attributes["ordered"] else "ul",
            str(attributes.get("start", 1)),
            children=children,
        )
    return Span(
        _TAGS.get(kind, ""), " " if kind == "softbreak" else token.get("raw", ""), children=children
    )
