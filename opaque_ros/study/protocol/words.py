"""The words that the package itself shows a participant. config/words has them, and a protocol can
replace each.
"""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from opaque_ros.errors import InputError, choose
from opaque_ros.io.records import from_plain
from opaque_ros.io.resources import shipped_path
from opaque_ros.io.yaml_reader import read_versioned

_BLANK = re.compile(r"\{(\w+)\}")
_LANGUAGE = re.compile(r"([a-z]{2,3})(-[a-z0-9]{2,8})*", re.IGNORECASE)


@dataclass(frozen=True)
class Language:
    """A file of config/words. `texts` replaces the English defaults of a protocol's `texts`."""

    words: dict[str, str] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Words:
    """`own` replaces the English words, by key.

    `names` replaces what games call their moves, types and states.
    """

    own: Mapping[str, str] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)

    def say(self, key: str, /, **fills: object) -> str:
        return fill_placeholders(self.own[key] if key in self.own else english()[key], fills)

    def named(self, name: str) -> str:
        return self.names.get(name, name)

    def number(self, value: float, form: str = "g") -> str:
        return format(value, form).replace(".", self.say("decimal_mark"))


ENGLISH = Words()


@functools.cache
def shipped_language(tag: str) -> Language:
    """What the package has for a language, which for most is nothing.

    Raises `InputError` for what is no tag.
    """
    if not (parts := _LANGUAGE.fullmatch(tag)):
        raise InputError(f"language: expected a tag such as en, de or pt-BR, found {tag!r}")
    path = shipped_path("config", "words", f"{parts[1].lower()}.yaml")
    return from_plain(Language, read_versioned(path), path) if path.exists() else Language()


def english() -> dict[str, str]:
    return shipped_language("en").words


def placeholders_in(text: str) -> list[str]:
    """The names that stand in {braces}."""
    return _BLANK.findall(text)


def fill_placeholders(text: str, fills: Mapping[str, object]) -> str:
    """`text` with the blanks that `fills` names filled in. Any other braces are text."""
    return (
        _BLANK.sub(lambda blank: str(fills.get(blank[1], blank[0])), text) if "{" in text else text
    )


def checked_words(words: Mapping[str, str]) -> dict[str, str]:
    """`words` under their proper keys.

    Raises `InputError` for an unknown key, or a blank that nothing would fill.
    """
    checked = {}
    for spelling, text in words.items():
        key = choose(spelling, english(), "key of words")
        known = placeholders_in(english()[key])
        for unknown in (name for name in placeholders_in(text) if name not in known):
            offered = ", ".join(f"{{{name}}}" for name in known) or "no blank"
            raise InputError(
                f"words.{key}: nothing fills {{{unknown}}}; this text may have {offered}"
            )
        checked[key] = text
    return checked
