"""A protocol's formatted text and pictures: parses the Markdown, and loads the files it names."""

import base64
import functools
import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from opaque_ros.errors import InputError, choose
from opaque_ros.io.files import read_bytes
from opaque_ros.study.protocol.names import at_key
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import Protocol

_CACHED_TEXTS = 4096
_HTML_TAGS = {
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
_LINK_SCHEMES = ("https://", "http://", "mailto:")
_DISABLED_RULES = (
    "raw_html",
    "block_html",
    "indent_code",
    "fenced_code",
    "setex_heading",
    "ref_link",
    "inline_html",
)
"""These rules of mistune's would swallow or restyle what was meant as plain text."""


@dataclass(frozen=True)
class Span:
    """An HTML element or, with no `tag`, plain text.

    Attributes:
        text: Plain text, a picture's alternative text, or the first number of a numbered list.
        address: The URL of a link or a picture.
    """

    tag: str = ""
    text: str = ""
    address: str = ""
    children: tuple["Span", ...] = ()


@functools.lru_cache(maxsize=_CACHED_TEXTS)
def parse_markdown(text: str, inline: bool = False) -> tuple[Span, ...]:
    """The tree of a text. `inline` is for a label, in which "1." does not start a list."""
    return _to_spans(_parser().inline(text, {"ref_links": {}}) if inline else _parser()(text))


def walk(spans: Iterable[Span]) -> Iterator[Span]:
    """Every span of a tree, depth first."""
    for span in spans:
        yield span
        yield from walk(span.children)


@functools.cache
def _parser() -> Any:
    import mistune  # It belongs to the `study` extra, and a bench without a study needs none.

    parser = mistune.create_markdown(renderer=None)
    block = parser.block
    for rules in (block.rules, block.list_rules, block.block_quote_rules, parser.inline.rules):
        rules[:] = [rule for rule in rules if rule not in _DISABLED_RULES]
    return parser


@functools.cache
def _parser_escapes_code() -> bool:
    """mistune 3.0 escapes code for HTML. Unescaping under any other would change a typed `&lt;`."""
    return bool(_parser().inline("`<`", {})[0]["raw"] != "<")


def _to_spans(tokens: Iterable[dict[str, Any]]) -> tuple[Span, ...]:
    return tuple(_to_span(token) for token in tokens if token["type"] != "blank_line")


def _to_span(token: dict[str, Any]) -> Span:
    token_type, attributes = token["type"], token.get("attrs", {})
    children = _to_spans(token.get("children", ()))
    # mistune 3.0 has escaped the address for HTML.
    address = attributes.get("url", "").replace("&amp;", "&")
    if token_type == "image":
        return Span("img", "".join(span.text for span in walk(children)), unquote(address))
    if token_type == "link" and address.startswith(_LINK_SCHEMES):
        return Span("a", address=address, children=children)
    if token_type == "codespan" and _parser_escapes_code():
        return Span("code", html.unescape(token["raw"]))
    if token_type == "list":
        tag = "ol" if attributes["ordered"] else "ul"
        return Span(tag, str(attributes.get("start", 1)), children=children)
    text = " " if token_type == "softbreak" else token.get("raw", "")
    return Span(_HTML_TAGS.get(token_type, ""), text, children=children)


_MAX_BYTES = 2_000_000
_MAX_TOTAL_BYTES = 20_000_000
_MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


@functools.lru_cache(maxsize=_CACHED_TEXTS)
def plain_text(markdown: str) -> str:
    """A protocol's text without its formatting."""
    spans = walk(parse_markdown(markdown, inline=True))
    return " ".join("".join(span.text for span in spans).split())


def describe_anchors(question: Question) -> str:
    """Describe the ends of a rating as they were shown, such as "from 1 (Never) to 5 (Always)"."""
    low, *_, high = map(plain_text, question.labels or question.scale or ("", ""))
    return f"from {question.options[0]} ({low}) to {question.options[-1]} ({high})"


def load_pictures(protocol: Protocol, folder: Path) -> dict[str, str]:
    """Each picture as a data: URL, by the name that the protocol gives it.

    Raises:
        InputError: Naming the key, for a picture that is missing, too large or of another format.
    """
    named = [(f"{key}.picture", question.picture) for key, question in protocol.questions()]
    for key, text in protocol.participant_texts():
        named += [(key, span.address) for span in walk(parse_markdown(text)) if span.tag == "img"]
    pictures: dict[str, str] = {}
    total_bytes = 0
    for key, name in named:
        if not name or name in pictures or name.startswith("data:"):
            continue
        with at_key(key):
            if "://" in name:
                raise InputError(
                    f"pages load nothing from other sites; save {name} beside the protocol"
                )
            suffix = choose(Path(name).suffix, _MEDIA_TYPES, f"ending of the picture {name},")
            content = read_bytes(folder / name, _MAX_BYTES)
            total_bytes += len(content)
            if total_bytes > _MAX_TOTAL_BYTES:
                raise InputError(
                    f"the pictures are larger than the limit of {_MAX_TOTAL_BYTES:,} bytes in all"
                )
        pictures[name] = f"data:{_MEDIA_TYPES[suffix]};base64,{base64.b64encode(content).decode()}"
    return pictures
