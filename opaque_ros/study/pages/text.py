"""The language, the formatted text and the picture addresses that a page needs to be drawn."""

import functools
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from opaque_ros.study.design.plan import Plan
from opaque_ros.study.protocol.markup import Span, parse_markdown, walk
from opaque_ros.study.protocol.questions import Question

_CACHE_SIZE = 4096
_PICTURE_KEY_LENGTH = 16


@dataclass(frozen=True)
class PageText:
    """How a page words and formats its text.

    Attributes:
        words: The protocol's replacements for the English interface text.
        names: What to show for the game's names of moves, types and states.
        formatted: The parsed Markdown of each text on the page that has any formatting.
    """

    language: str = "en"
    words: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    formatted: dict[str, tuple[Span, ...]] = field(default_factory=dict)


def page_text_for(
    plan: Plan, paragraphs: Iterable[str], questions: Iterable[Question], at_bench: bool
) -> PageText:
    """The `PageText` of a page that shows these paragraphs and questions."""
    formatted = {}
    for texts, inline in ((paragraphs, False), (_labels(questions), True)):
        for text in texts:
            if not _is_plain(text, inline):
                formatted[text] = _with_picture_urls(parse_markdown(text, inline), plan, at_bench)
    protocol = plan.protocol
    return PageText(protocol.language, protocol.words, protocol.names, formatted)


def picture_url(plan: Plan, name: str, at_bench: bool) -> str:
    """A bench's screen is sent the picture itself. Online, it is fetched once by `picture_key`."""
    picture = plan.pictures.get(name)
    if picture is None:
        return name
    return picture if at_bench else f"pictures/{picture_key(picture)}"


@functools.lru_cache(maxsize=_CACHE_SIZE)
def picture_key(picture: str) -> str:
    """A hash of a picture's content. Its file name might give the condition away."""
    return hashlib.sha256(picture.encode()).hexdigest()[:_PICTURE_KEY_LENGTH]


def _labels(questions: Iterable[Question]) -> Iterator[str]:
    for question in questions:
        yield from (question.text, *(question.scale or ()), *question.labels)
        if not question.probe:
            yield from question.choices


@functools.lru_cache(maxsize=_CACHE_SIZE)
def _is_plain(text: str, inline: bool) -> bool:
    has_escapes = "\\" in text
    spans = walk(parse_markdown(text, inline))
    return not has_escapes and all(span.tag in ("", "p") for span in spans)


def _with_picture_urls(spans: Iterable[Span], plan: Plan, at_bench: bool) -> tuple[Span, ...]:
    resolved = []
    for span in spans:
        address = picture_url(plan, span.address, at_bench) if span.tag == "img" else span.address
        children = _with_picture_urls(span.children, plan, at_bench)
        resolved.append(replace(span, address=address, children=children))
    return tuple(resolved)
