"""Catches a number's own comma, as in 10,000 or 2,5, where YAML would silently take it for a
separator.
"""

import itertools
import re

import yaml

_ENDS_IN_WHOLE_NUMBER = re.compile(r"(?<![\d.])\d+$")
_STARTS_AS_ITS_REST = re.compile(r"\d{3}(?!\d)|\d+(?![\d.])")


def refuse_split_numbers(node: yaml.SequenceNode | yaml.MappingNode) -> None:
    """Raise `yaml.MarkedYAMLError` for such a comma within [ ] or { }.

    A list such as [0,0] or [1,2,3] passes.
    """
    is_mapping = isinstance(node, yaml.MappingNode)
    if is_mapping:
        neighbours = [
            (value, key)
            for (_, value), (key, own) in itertools.pairwise(node.value)
            if own.value == ""
        ]
    else:
        neighbours = list(itertools.pairwise(node.value))
    spaced = any(not _touch(left, right) for left, right in neighbours)
    for left, right in neighbours:
        if _could_be_one(left, right) and (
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


def _touch(left: yaml.Node, right: yaml.Node) -> bool:
    """Whether nothing but the comma is between them."""
    return bool(right.start_mark.index - left.end_mark.index == 1)


def _could_be_one(left: yaml.Node, right: yaml.Node) -> bool:
    unquoted = all(
        isinstance(side, yaml.ScalarNode) and side.style is None for side in (left, right)
    )
    if not (unquoted and _touch(left, right)):
        return False
    return bool(_ENDS_IN_WHOLE_NUMBER.search(left.value) and _STARTS_AS_ITS_REST.match(right.value))


def _looks_like_thousands(left: str, right: str) -> bool:
    """As in [10,000] and [Under $1,500], and not in [100,200], [001,002] or [0-99,100-199]."""
    if re.match(r"0\d", right):
        return not re.match(r"0\d", left)
    return bool(re.search(r"[ $€£¥]\d{1,3}$", left) and re.match(r"\d{3}(?!\d)", right))
