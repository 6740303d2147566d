"""Convert frozen dataclasses to and from plain data, for files, stored events and ROS messages.

A field's annotation decides what a scalar means, so the block `007` stays text and the rate `1e-3`
is a number. The members of a union are told apart by a `kind` key, which holds the `tag` of the
class. A field's key is its name, unless `stored_as` gives another. So a class or a field can be
renamed without changing the data.
"""

import dataclasses
import decimal
import enum
import functools
import json
import math
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from opaque_ros.errors import InputError, choose

T = TypeVar("T")

_TAG_KEY = "kind"
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MAX_QUOTED_CHARACTERS = 80

_tags: dict[type, str] = {}


def tag(name: str) -> Callable[[type[T]], type[T]]:
    """Class decorator: `name` identifies the class in stored data and messages. Never change it."""

    def register(cls: type[T]) -> type[T]:
        _tags[cls] = name
        return cls

    return register


def tag_of(cls: type) -> str:
    """The `tag` of a class. Raises `TypeError` if it has none."""
    if cls not in _tags:
        raise TypeError(f"{cls.__name__} needs a @tag to be written as a member of a union")
    return _tags[cls]


def stored_as(key: str) -> dict[str, str]:
    """Field metadata for a key that is not the field's name: `field(metadata=stored_as("x"))`."""
    return {"key": key}


def key_of(field: "dataclasses.Field[Any]") -> str:
    """The key under which a field is read and written."""
    return str(field.metadata.get("key", field.name))


def to_plain(value: object, *, tagged: bool = False) -> Any:
    """The inverse of `from_plain`. `tagged` adds the `kind` that reading into a union needs."""
    if dataclasses.is_dataclass(value):
        return to_plain(_as_dict(value, tagged))
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return value


def to_json(value: object, *, tagged: bool = False) -> str:
    """The same as `json.dumps(to_plain(value, tagged=tagged))`, and several times faster."""
    return _ENCODER.encode(_as_dict(value, tagged) if tagged else value)


def from_plain(cls: type[T], plain: object, source: object) -> T:
    """Build a `cls` from dictionaries, lists and scalars.

    Keys and enum values may be in any letter case.

    Raises:
        InputError: naming `source`, the key and the bad value. An `InputError` from a dataclass's
            `__post_init__` gains the source and the key too.
    """
    try:
        return typing.cast(T, _read(cls, plain))
    except _NestedError as error:
        raise InputError(f"{source}: {error.path.lstrip('.')}: {error}") from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def from_json(cls: type[T], text: str | bytes, source: object) -> T:
    """`from_plain` for JSON text."""
    try:
        plain = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid JSON: {error}") from None
    return from_plain(cls, plain, source)


@functools.cache
def _written_fields(cls: type) -> dict[str, str]:
    """The name of each field, by its key."""
    return {key_of(field): field.name for field in dataclasses.fields(cls)}


def _as_dict(record: object, tagged: bool = False) -> dict[str, object]:
    cls: type = type(record)
    items = {key: getattr(record, name) for key, name in _written_fields(cls).items()}
    return {_TAG_KEY: tag_of(cls), **items} if tagged else items


def _encodable(value: object) -> object:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    return _as_dict(value)


_ENCODER = json.JSONEncoder(default=_encodable, check_circular=False)


class _NestedError(InputError):
    """An error inside a document, with the `path` to the bad value, such as `.forms[0].when`."""

    def __init__(self, message: str, path: str) -> None:
        super().__init__(message)
        self.path = path


class _ReadField(NamedTuple):
    name: str
    annotation: Any
    is_required: bool


def _read(annotation: Any, plain: object) -> object:
    return _reader_for(annotation)(annotation, plain)


def _read_nested(annotation: Any, plain: object, key: str | int) -> object:
    """Read the value under a key or an index, and add that to the path of any error."""
    try:
        return _read(annotation, plain)
    except InputError as error:
        step = f"[{key}]" if isinstance(key, int) else f".{key}"
        rest = error.path if isinstance(error, _NestedError) else ""
        raise _NestedError(str(error), step + rest) from None


@functools.cache
def _reader_for(annotation: Any) -> Callable[[Any, object], object]:
    origin = typing.get_origin(annotation)
    if annotation in (Any, object):
        return lambda _, plain: plain
    if origin in (types.UnionType, typing.Union):
        return _read_union
    if origin is tuple:
        return _read_tuple
    if origin in (dict, Mapping):
        return _read_mapping
    if dataclasses.is_dataclass(annotation):
        return _read_dataclass
    if issubclass(annotation, enum.Enum):
        return _read_enum
    return {str: _read_text, bool: _read_boolean}.get(annotation, _read_number)


def _read_union(union: Any, plain: object) -> object:
    if plain is None and types.NoneType in union.__args__:
        return None
    members = tuple(member for member in union.__args__ if member is not types.NoneType)
    if len(members) == 1:
        return _read(members[0], plain)
    if issubclass(members[0], enum.Enum):
        return _read_enum(union, plain)
    if not isinstance(plain, dict):
        raise _unexpected("keys with values", plain)
    by_tag = _by_tag(members)
    items = dict(plain)
    chosen = choose(str(items.pop(_TAG_KEY, "")), by_tag, _TAG_KEY)
    return _read(by_tag[chosen], items)


@functools.cache
def _by_tag(members: tuple[type, ...]) -> dict[str, type]:
    return {tag_of(member): member for member in members}


def _read_tuple(annotation: Any, plain: object) -> tuple[object, ...]:
    if not isinstance(plain, list):
        raise _unexpected("a list", plain)
    item_types = annotation.__args__
    if item_types[-1] is Ellipsis:
        item_types = item_types[:1] * len(plain)
    if len(plain) != len(item_types):
        raise _unexpected(f"a list of {len(item_types)}", plain)
    return tuple(_read_nested(item_types[index], item, index) for index, item in enumerate(plain))


def _read_mapping(annotation: Any, plain: object) -> dict[str, object]:
    if not isinstance(plain, dict):
        raise _unexpected("keys with values", plain)
    _, item_type = annotation.__args__
    return {key: _read_nested(item_type, item, key) for key, item in plain.items()}


def _read_dataclass(cls: type, plain: object) -> object:
    fields = _read_fields(cls)
    if not isinstance(plain, dict):
        problem = _unexpected("keys with values", plain)
        raise InputError(f"{problem}; the keys are {', '.join(fields)}")
    arguments: dict[str, object] = {}
    for spelling, item in plain.items():
        key = choose(spelling, fields, "key")
        field = fields[key]
        if field.name in arguments:
            raise InputError(f"the key {key!r} is given twice")
        arguments[field.name] = _read_nested(field.annotation, item, key)
    for key, field in fields.items():
        if field.is_required and field.name not in arguments:
            raise InputError(f"the key {key!r} is missing")
    return cls(**arguments)


@functools.cache
def _read_fields(cls: type) -> dict[str, _ReadField]:
    """The arguments of a dataclass's constructor, by their keys."""
    annotations = typing.get_type_hints(cls)
    return {
        key_of(field): _ReadField(field.name, annotations[field.name], _is_required(field))
        for field in dataclasses.fields(cls)
        if field.init
    }


def _is_required(field: "dataclasses.Field[Any]") -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


def _read_enum(annotation: Any, plain: object) -> enum.Enum:
    """Read a member of an enum, or of any in a union of enums."""
    enums: list[type[enum.Enum]] = [
        cls for cls in typing.get_args(annotation) or [annotation] if cls is not types.NoneType
    ]
    members = {str(member.value): member for cls in enums for member in cls}
    return members[choose(str(plain), members, "value")]


def _read_text(_: type, plain: object) -> str:
    if not isinstance(plain, str):
        raise _unexpected("text", plain)
    if plain.isascii():
        return plain
    # An escape can spell half of a surrogate pair, which no UTF-8 file can hold.
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _read_boolean(_: type, plain: object) -> bool:
    word = str(plain).lower()
    if word not in _BOOLEANS:
        raise _unexpected("true or false", plain)
    return _BOOLEANS[word]


def _read_number(cls: type, plain: object) -> object:
    try:
        number = float(str(plain))
    except ValueError:
        expected = "a number such as 3 or 0.5"
        if isinstance(plain, str) and "," in plain:
            expected += ", with a decimal point and no comma"
        raise _unexpected(expected, plain) from None
    if not math.isfinite(number):
        raise _unexpected("a finite number", plain)
    if cls is not int:
        return cls(number)
    exact = decimal.Decimal(str(plain))  # A float keeps only 15 digits, and a seed may have more.
    if exact != int(exact):
        raise _unexpected("a whole number", plain)
    return int(exact)


def _unexpected(expected: str, plain: object) -> InputError:
    found = "nothing" if plain is None else repr(plain)
    if len(found) > _MAX_QUOTED_CHARACTERS:
        found = found[: _MAX_QUOTED_CHARACTERS - len("...")] + "..."
    return InputError(f"expected {expected}, found {found}")
