"""A protocol's names: sorts them, keeps them unique, and writes them in sentences and errors."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from opaque_ros.errors import InputError

T = TypeVar("T")

_NUMBER = re.compile(r"(^-?\d+\.?\d*|\d+)")


def natural_sort(names: Iterable[str]) -> list[str]:
    """Sort without regard to letter case, and numbers by their value: "dose 9" before "Dose 10"."""

    def key(name: str) -> tuple[list[str | float], str]:
        # Splitting by a group leaves the text at even indices and the numbers at odd ones.
        parts = _NUMBER.split(name.casefold())
        return [float(part) if index % 2 else part for index, part in enumerate(parts)], name

    return sorted(names, key=key)


def claim_name(wanted: str, taken: set[str], separator: str = "_") -> str:
    """Return `wanted`, numbered if it is taken in any letter case, and add it to `taken`."""
    name, numbers = wanted, itertools.count(2)
    while name.casefold() in taken:
        name = f"{wanted}{separator}{next(numbers)}"
    taken.add(name.casefold())
    return name


def respelt(by_name: Mapping[str, T], spell: Callable[[str], str]) -> dict[str, T]:
    """The mapping with each key as `spell` gives it. Raises `InputError` if two become one."""
    names = list(map(spell, by_name))
    check_distinct(names)
    return dict(zip(names, by_name.values(), strict=True))


def check_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{name!r} is named twice")


def in_words(name: str) -> str:
    """Write a name for use in a sentence: `policy:robot_type` becomes "policy × robot type"."""
    return name.replace("_", " ").replace(":", " × ")


def in_sentence(title: str) -> str:
    """Write a title for the middle of a sentence. One such as "NASA-TLX" keeps its capital."""
    return title[:1].lower() + title[1:] if title[1:2].islower() else title


def as_title(name: str) -> str:
    """Write a name for use as a heading or a label."""
    return capitalise(in_words(name))


def capitalise(text: str) -> str:
    """Make the first letter a capital. Unlike `str.capitalize`, this keeps any other capitals."""
    return text[:1].upper() + text[1:]


@contextmanager
def at_key(key: str) -> Iterator[None]:
    """Put a `key`, a file or a line in front of the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
