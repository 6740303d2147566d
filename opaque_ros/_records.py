"""Frozen dataclasses to and from plain data, for files, stored events and ROS messages alike.

The annotation decides what a scalar means, so the block `007` stays text and the rate `1e-3` is a
number. A union of dataclasses is told apart by a `kind` key that holds the class's name.
"""

import dataclasses
import decimal
import enum
import functools
import json
import math
import types
import typing
from collections.abc import Mapping
from typing import Any, TypeVar

from opaque_ros.errors import InputError, choose

T = TypeVar("T")

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class _Located(InputError):
    """An error that already names its key."""


def from_plain(kind: type[T], plain: object, source: object) -> T:
    """Build a `kind` from dictionaries, lists and scalars.

    Keys and choices may be in any letter case.

    An `InputError` raised by a dataclass's `__post_init__` gains the source and the key too.

    Raises:
        InputError: naming `source`, the key and the bad value.
    """
    try:
        return typing.cast(T, _convert(kind, plain, ""))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def from_json(kind: type[T], text: str | bytes, source: object) -> T:
    """`from_plain` for JSON text."""
    try:
        plain = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid JSON: {error}") from None
    return from_plain(kind, plain, source)


def to_plain(value: object, *, tagged: bool = False) -> Any:
    """The inverse of `from_plain`. `tagged` adds the `kind` that reading into a union needs."""
    if dataclasses.is_dataclass(value):
        fields = {
            field.name: to_plain(getattr(value, field.name)) for field in dataclasses.fields(value)
        }
        return {"kind": type(value).__name__, **fields} if tagged else fields
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return value


def to_json(value: object) -> str:
    """`json.dumps(to_plain(value))`, several times faster."""
    return _ENCODER.encode(value)


def _one_level(value: Any) -> object:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    kind: type = type(value)
    return {name: getattr(value, name) for name in _field_names(kind)}


@functools.cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind))


_ENCODER = json.JSONEncoder(default=_one_level, check_circular=False)


def _expected(what: str, plain: object) -> InputError:
    found = "nothing" if plain is None else repr(plain)
    return InputError(f"expected {what}, found {found if len(found) <= 80 else found[:77] + '...'}")


def _convert(kind: Any, plain: object, key: str) -> object:
    try:
        if kind is Any or kind is object:
            return plain
        origin = _origin(kind)
        if origin in (types.UnionType, typing.Union):
            return _union(kind.__args__, plain, key)
        if origin is tuple:
            return _tuple(kind.__args__, plain, key)
        if origin in (dict, Mapping):
            items = _mapping(plain).items()
            return {
                name: _convert(kind.__args__[1], item, f"{key}.{name}".lstrip("."))
                for name, item in items
            }
        if kind is not str and dataclasses.is_dataclass(kind):
            return _dataclass(kind, plain, key)
        return _scalar(kind, plain)
    except _Located:
        raise
    except InputError as error:
        raise _Located(f"{key}: {error}" if key else str(error)) from None


@functools.cache
def _origin(kind: Any) -> Any:
    return typing.get_origin(kind)


def _mapping(plain: object) -> dict[str, object]:
    if not isinstance(plain, dict):
        raise _expected("keys with values", plain)
    return plain


def _union(arguments: tuple[Any, ...], plain: object, key: str) -> object:
    if plain is None and types.NoneType in arguments:
        return None
    kinds = {kind.__name__: kind for kind in arguments if kind is not types.NoneType}
    if len(kinds) == 1:
        return _convert(kinds.popitem()[1], plain, key)
    fields = dict(_mapping(plain))
    return _convert(kinds[choose(str(fields.pop("kind", "")), kinds, "kind")], fields, key)


def _tuple(arguments: tuple[Any, ...], plain: object, key: str) -> tuple[object, ...]:
    if not isinstance(plain, list):
        raise _expected("a list", plain)
    if arguments[-1] is Ellipsis:
        arguments = arguments[:1] * len(plain)
    if len(plain) != len(arguments):
        raise _expected(f"a list of {len(arguments)}", plain)
    return tuple(
        _convert(kind, plain[index], f"{key}[{index}]") for index, kind in enumerate(arguments)
    )


@functools.cache
def _annotations(kind: type) -> dict[str, Any]:
    hints = typing.get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind) if field.init}


@functools.cache
def _required(kind: type) -> list[str]:
    missing = dataclasses.MISSING
    fields = dataclasses.fields(kind)
    return [
        field.name
        for field in fields
        if field.init and field.default is field.default_factory is missing
    ]


def _dataclass(kind: Any, plain: object, key: str) -> object:
    annotations = _annotations(kind)
    if not isinstance(plain, dict):
        raise InputError(
            f"{_expected('keys with values', plain)}; the keys are {', '.join(annotations)}"
        )
    values: dict[str, object] = {}
    for spelling, item in plain.items():
        name = choose(spelling, annotations, "key")
        if name in values:
            raise InputError(f"the key {name!r} is given twice")
        values[name] = _convert(annotations[name], item, f"{key}.{name}".lstrip("."))
    for name in _required(kind):
        if name not in values:
            raise InputError(f"the key {name!r} is missing")
    return kind(**values)


def _scalar(kind: Any, plain: object) -> object:
    if issubclass(kind, enum.Enum):
        members = {str(member.value): member for member in kind}
        return members[choose(str(plain), members, "value")]
    if kind is str:
        if not isinstance(plain, str):
            raise _expected("text", plain)
        # An escape can spell half of a surrogate pair, which no UTF-8 file can hold.
        return (
            plain
            if plain.isascii()
            else plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        )
    if kind is bool:
        if str(plain).lower() not in _BOOLEANS:
            raise _expected("true or false", plain)
        return _BOOLEANS[str(plain).lower()]
    try:
        number = float(str(plain))
    except ValueError:
        spelling = (
            ", with a decimal point and no comma"
            if "," in str(plain) and isinstance(plain, str)
            else ""
        )
        raise _expected(f"a number such as 3 or 0.5{spelling}", plain) from None
    if not math.isfinite(number):
        raise _expected("a finite number", plain)
    if kind is not int:
        return kind(number)
    exact = decimal.Decimal(str(plain))  # A float keeps only 15 digits, and a seed may have more.
    if exact != int(exact):
        raise _expected("a whole number", plain)
    return int(exact)
