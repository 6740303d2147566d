"""Holds the format of stored events and ROS messages, whatever their classes are called.

tests/fixtures/schema lists every key with its type and default. If a test here fails after a
rename, keep the old key with `stored_as`. A new key needs a default, and a new line in the schema.
"""

import dataclasses
import enum
import json
import types
import typing
from collections.abc import Mapping
from pathlib import Path

from opaque_ros.io.records import key_of, tag_of, to_plain
from opaque_ros.nodes.common import messages
from opaque_ros.study.store.events import Event

SCHEMAS = Path(__file__).parents[2] / "fixtures" / "schema"


def describe(annotation, path, enclosing=()):
    """Yield a line for each value that can stand at `path`. No line has a class's name."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if arguments and all(isinstance(member, enum.EnumMeta) for member in arguments):
        values = (str(member.value) for cls in arguments for member in cls)
        yield f"{path}: {' | '.join(sorted(values))}"
    elif origin in (types.UnionType, typing.Union):
        members = [member for member in arguments if member is not types.NoneType]
        if len(members) < len(arguments):
            yield f"{path}: null"
        for member in members:
            suffix = f"<{tag_of(member)}>" if len(members) > 1 else ""
            yield from describe(member, path + suffix, enclosing)
    elif origin is tuple and arguments[-1] is Ellipsis:
        yield from describe(arguments[0], f"{path}[]", enclosing)
    elif origin is tuple:
        for index, item in enumerate(arguments):
            yield from describe(item, f"{path}[{index}]", enclosing)
    elif origin in (dict, Mapping):
        yield from describe(arguments[1], f"{path}.*", enclosing)
    elif annotation in enclosing:
        yield f"{path}: recursive"
    elif dataclasses.is_dataclass(annotation):
        yield from describe_fields(annotation, path, (*enclosing, annotation))
    elif issubclass(annotation, enum.Enum):
        yield f"{path}: {' | '.join(sorted(str(member.value) for member in annotation))}"
    else:
        yield f"{path}: {annotation.__name__}"


def describe_fields(cls, path, enclosing):
    annotations = typing.get_type_hints(cls)
    if not dataclasses.fields(cls):
        yield f"{path}: no keys"
    for field in dataclasses.fields(cls):
        key = f"{path}.{key_of(field)}"
        lines = list(describe(annotations[field.name], key, enclosing))
        if len(lines) == 1 and lines[0].startswith(f"{key}:"):
            yield f"{lines[0]}, {describe_default(field)}"
        else:
            yield from (f"{key}: {describe_default(field)}", *lines)


def describe_default(field):
    if field.default_factory is not dataclasses.MISSING or dataclasses.is_dataclass(field.default):
        return "optional"
    if field.default is dataclasses.MISSING:
        return "required"
    return f"default {json.dumps(to_plain(field.default))}"


def event_schema():
    return sorted(describe(Event, ""))


def message_schema():
    topics = [value for value in vars(messages).values() if isinstance(value, messages.Topic)]
    return sorted(line for topic in topics for line in describe(topic.message_type, topic.name))


def test_stored_events_keep_their_tags_keys_and_defaults():
    assert event_schema() == (SCHEMAS / "events.txt").read_text().splitlines()


def test_ros_messages_keep_their_topics_tags_keys_and_defaults():
    assert message_schema() == (SCHEMAS / "messages.txt").read_text().splitlines()
