"""Reads the YAML that people write by hand.

Every scalar stays text until `records.from_plain` knows its type, so `007` and `no` are not turned
into a number and a boolean. What YAML would silently misread is refused: a repeated key, a tag, or
a number that its own comma splits in two.
"""

import itertools
import re
from pathlib import Path
from typing import Any

import yaml
from yaml.parser import ParserError
from yaml.scanner import ScannerError

from opaque_ros.errors import InputError
from opaque_ros.io.files import read_text

MAX_YAML_BYTES = 256_000
MAX_YAML_DEPTH = 20

_ENDS_IN_WHOLE_NUMBER = re.compile(r"(?<![\d.])\d+$")
_CONTINUES_A_NUMBER = re.compile(r"\d{3}(?!\d)|\d+(?![\d.])")


def read_yaml(path: Path) -> Any:
    """A YAML file as dictionaries, lists, text and None. `from_plain` gives the text its meaning.

    Raises:
        InputError: naming the file, the line and the cause.
    """
    try:
        return yaml.load(read_text(path, MAX_YAML_BYTES), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{path}: {line}{error.problem}{_syntax_hint(error)}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from error


def _syntax_hint(error: yaml.MarkedYAMLError) -> str:
    """The likeliest fix for a syntax error, to append to its message."""
    if repr("\t") in str(error.problem):
        return "; indent with spaces, not tabs"
    if error.problem_mark and ":\N{NO-BREAK SPACE}" in str(error.problem_mark.buffer):
        return "; a colon is followed by a no-break space, as from a web page, so type a plain one"
    if "flow" in str(error.context):
        return "; within { } or [ ], quote text that holds , : ? or a bracket"
    if isinstance(error, ScannerError | ParserError):
        return "; quote text that starts with * ! { or [, or holds a colon and a space"
    return ""


def read_versioned(path: Path, version: int = 1) -> dict[str, Any]:
    """A YAML file's keys other than `version`, in lower case.

    Raises `InputError` for any other version.
    """
    document = read_yaml(path)
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected keys with values, starting with `version: {version}`")
    fields = {key.lower(): value for key, value in document.items()}
    if len(fields) < len(document):
        raise InputError(f"{path}: a key is given twice, in different letter case")
    if (found := fields.pop("version", None)) != str(version):
        raise InputError(
            f"{path}: version: this program reads version {version}, found {found or 'nothing'}"
        )
    return fields


class _TextLoader(yaml.BaseLoader):
    """Leaves scalars as typed, and refuses what would be misread or grow without bound."""

    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        if self.check_event(yaml.AliasEvent):
            raise ParserError(
                None, None, "aliases are not read; write the value out", event.start_mark
            )
        if (event.tag or "").startswith("!"):
            raise ParserError(
                None, None, f"{event.tag!r} would be dropped as a tag", event.start_mark
            )
        if self._depth >= MAX_YAML_DEPTH:
            raise yaml.MarkedYAMLError(
                None, None, f"nested more than {MAX_YAML_DEPTH} deep", event.start_mark
            )
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(node, yaml.SequenceNode | yaml.MappingNode) and node.flow_style:
            _refuse_split_numbers(node)
        return node

    def construct_scalar(self, node: Any) -> Any:
        is_unquoted = node.style is None
        if is_unquoted and node.value in ("", "~", "null"):
            return None
        return super().construct_scalar(node)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(None, None, "a key must be plain text", key.start_mark)
            if key.value in mapping:
                raise yaml.MarkedYAMLError(
                    None, None, f"the key {key.value!r} is given twice", key.start_mark
                )
            mapping[key.value] = self.construct_object(value, deep=deep)
        return mapping


def _refuse_split_numbers(node: yaml.SequenceNode | yaml.MappingNode) -> None:
    """Raise `yaml.MarkedYAMLError` where a number's comma splits it, within [ ] or { }.

    YAML would read {pay: 2,5} as two keys. A list such as [0,0] or [1,2,3] passes.
    """
    is_mapping = isinstance(node, yaml.MappingNode)
    if is_mapping:
        neighbours = [
            (value, key)
            for (_, value), (key, next_value) in itertools.pairwise(node.value)
            if next_value.value == ""
        ]
    else:
        neighbours = list(itertools.pairwise(node.value))
    spaced = any(not _are_adjacent(left, right) for left, right in neighbours)
    for left, right in neighbours:
        if _could_be_one_number(left, right) and (
            is_mapping or spaced or _looks_like_thousands(left.value, right.value)
        ):
            whole = f"{left.value},{right.value}"
            remedy = (
                f'quote the text ("{whole}"), write a decimal with a point, or put a space after a'
                " separating comma"
            )
            raise yaml.MarkedYAMLError(
                None, None, f"the comma in {whole} splits it in two; {remedy}", left.start_mark
            )


def _are_adjacent(left: yaml.Node, right: yaml.Node) -> bool:
    """Whether nothing but the comma is between them."""
    return bool(right.start_mark.index - left.end_mark.index == 1)


def _could_be_one_number(left: yaml.Node, right: yaml.Node) -> bool:
    unquoted = all(
        isinstance(side, yaml.ScalarNode) and side.style is None for side in (left, right)
    )
    if not (unquoted and _are_adjacent(left, right)):
        return False
    return bool(_ENDS_IN_WHOLE_NUMBER.search(left.value) and _CONTINUES_A_NUMBER.match(right.value))


def _looks_like_thousands(left: str, right: str) -> bool:
    """As in [10,000] and [Under $1,500], and not in [100,200], [001,002] or [0-99,100-199]."""
    if re.match(r"0\d", right):
        return not re.match(r"0\d", left)
    return bool(re.search(r"[ $€£¥]\d{1,3}$", left) and re.match(r"\d{3}(?!\d)", right))
