"""The interface text that participants see: buttons, titles and messages, in any language.

config/words holds the shipped text, and a protocol can override each entry under `words`.
"""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from opaque_ros.errors import InputError, choose
from opaque_ros.games.drawing.sketch import Wording
from opaque_ros.io.records import from_plain
from opaque_ros.io.resources import shipped_path
from opaque_ros.io.yaml_reader import read_versioned
from opaque_ros.study.protocol.names import respelt

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_LANGUAGE_TAG = re.compile(r"(?P<language>[a-z]{2,3})(-[a-z0-9]{2,8})*", re.IGNORECASE)


@dataclass(frozen=True)
class Language:
    """A file of config/words. `texts` translates the defaults of a protocol's `texts`."""

    words: dict[str, str] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Words:
    """The interface text of one protocol.

    Attributes:
        overrides: Text that replaces the English, by its key in config/words/en.yaml.
        names: What participants see in place of a game's names for its moves, types and states.
    """

    overrides: Mapping[str, str] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)

    def say(self, key: str, /, **values: object) -> str:
        """The text under `key`, with its placeholders filled in from `values`."""
        text = self.overrides[key] if key in self.overrides else english()[key]
        return fill_placeholders(text, values)

    def display_name(self, name: str) -> str:
        """What participants see for a game's name of a move, a type or a state."""
        return self.names.get(name, name)

    def number(self, value: float, format_spec: str = "g") -> str:
        """A number with the language's decimal mark."""
        return format(value, format_spec).replace(".", self.say("decimal_mark"))

    @property
    def for_drawings(self) -> Wording:
        return Wording(self.names, self.say("decimal_mark"), self.say("grid_range"))


ENGLISH = Words()


@functools.cache
def shipped_language(tag: str) -> Language:
    """The shipped text for a language tag, which is empty for most languages.

    Raises:
        InputError: If `tag` is not a language tag.
    """
    match = _LANGUAGE_TAG.fullmatch(tag)
    if not match:
        raise InputError(f"language: expected a tag such as en, de or pt-BR, found {tag!r}")
    path = shipped_path("config", "words", f"{match['language'].lower()}.yaml")
    return from_plain(Language, read_versioned(path), path) if path.exists() else Language()


def english() -> dict[str, str]:
    """Every entry of the interface text, in English."""
    return shipped_language("en").words


def placeholders_in(text: str) -> list[str]:
    """The names that stand in {braces}."""
    return _PLACEHOLDER.findall(text)


def fill_placeholders(text: str, values: Mapping[str, object]) -> str:
    """Replace each {name} that `values` has. Any other braces stay as they are."""
    return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), text)


def checked_words(words: Mapping[str, str]) -> dict[str, str]:
    """A protocol's `words`, with the keys spelt as config/words spells them.

    Raises:
        InputError: For an unknown key, or a placeholder that nothing would fill.
    """
    checked = respelt(words, lambda key: choose(key, english(), "key of words"))
    for key, text in checked.items():
        known = placeholders_in(english()[key])
        for name in placeholders_in(text):
            if name not in known:
                offered = ", ".join(f"{{{option}}}" for option in known) or "no placeholder"
                raise InputError(
                    f"words.{key}: nothing fills {{{name}}}; this text may have {offered}"
                )
    return checked
