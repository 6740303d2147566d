"""Gives a page what every page of a study needs: its language, its formatting and its pictures."""

import functools
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from opaque_ros.study.design.plan import Plan
from opaque_ros.study.protocol.markup import Span, parse_markdown, walk
from opaque_ros.study.protocol.questions import Question

_REMEMBERED = 4096
_KEY_LENGTH = 16


@dataclass(frozen=True)
class PageText:
    """`words` and `names` are as in `Words`.

    `formatted` has the tree of each text on the page that is not plain.
    """

    language: str = "en"
    words: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    formatted: dict[str, tuple[Span, ...]] = field(default_factory=dict)


def page_text_for(
    plan: Plan, prose: tuple[str, ...], questions: tuple[Question, ...], at_bench: bool
) -> PageText:
    """For a page with these running texts and these questions."""
    source = functools.partial(picture_source, plan, at_bench=at_bench)
    texts = [*((text, False) for text in prose), *((text, True) for text in _labels(questions))]
    formatted = {
        text: tuple(_sourced(span, source) for span in parse_markdown(text, inline))
        for text, inline in texts
        if not _is_plain(text, inline)
    }
    return PageText(plan.protocol.language, plan.protocol.words, plan.protocol.names, formatted)


def picture_source(plan: Plan, name: str, at_bench: bool) -> str:
    """A bench's display is sent the picture itself.

    Online it is fetched once, by a name that tells nothing.
    """
    picture = plan.pictures.get(name)
    if picture is None:
        return name
    return picture if at_bench else f"pictures/{picture_key(picture)}"


@functools.lru_cache(maxsize=_REMEMBERED)
def picture_key(picture: str) -> str:
    return hashlib.sha256(picture.encode()).hexdigest()[:_KEY_LENGTH]


def _labels(questions: tuple[Question, ...]) -> Iterator[str]:
    for question in questions:
        yield from (question.text, *(question.scale or ()), *question.labels)
        yield from () if question.probe else question.choices


@functools.lru_cache(maxsize=_REMEMBERED)
def _is_plain(text: str, inline: bool) -> bool:
    return "\\" not in text and all(
        span.tag in ("", "p") for span in walk(parse_markdown(text, inline))
    )


def _sourced(span: Span, source: Callable[[str], str]) -> Span:
    address = source(span.address) if span.tag == "img" else span.address
    return replace(
        span, address=address, children=tuple(_sourced(child, source) for child in span.children)
    )
