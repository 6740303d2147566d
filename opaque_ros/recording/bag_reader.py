"""Reads a rosbag2 in MCAP or SQLite, whoever wrote it, as far as it is whole."""

import functools
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore

from opaque_ros.errors import InputError

_STORAGE_SUFFIXES = (".mcap", ".db3")
_MAX_RECORD_BYTES = 2**28
"""Far above any frame. A damaged length must not be taken for a record to read into memory."""


class BagMessage(NamedTuple):
    """A message in CDR, and when it was recorded, in Unix seconds."""

    topic: str
    type: str
    time: float
    serialized: bytes

    def parsed(self) -> Any:
        """The message with the fields of its ROS type. Raises `InputError` if it is malformed."""
        try:
            return _types().deserialize_cdr(self.serialized, self.type)
        except Exception as error:  # The library passes on whatever its parser met.
            raise InputError(f"a message on {self.topic} is no {self.type}") from error


class Bag:
    """A bag's folder, or one of its files.

    Attributes:
        topics: the type of each topic that has messages.
        damage: a sentence if the bag has been found to be cut short or damaged, or "".

    Raises:
        InputError: if not one message can be read.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage = ""
        try:
            with Reader(path) as reader:
                connections = [link for link in reader.connections if link.msgcount]
                self.topics = {link.topic: link.msgtype for link in connections}
            self._is_whole = True
        except Exception as error:  # As in `BagMessage.parsed`.
            self._is_whole = False
            self.topics = {message.topic: message.type for message in self.messages()}
            if not self.topics:
                _require_readable([path] if path.is_file() else _storage_files(path))
                raise InputError(
                    f"{path}: this is no ROS 2 bag, or is cut short before its first message"
                ) from error

    def messages(self, topics: Collection[str] | None = None) -> Iterator[BagMessage]:
        """Those of `topics`, or all of them. Damage ends the messages of the file that has it."""
        files = [self.path] if self._is_whole or self.path.is_file() else _storage_files(self.path)
        for file in files:
            is_salvaged = not self._is_whole and file.suffix == ".mcap"
            try:
                for message in _scan(file) if is_salvaged else _read(file, topics):
                    if topics is None or message.topic in topics:
                        yield message
            except Exception:  # As in `BagMessage.parsed`.
                self.damage = f"{file} is cut short or damaged, and was read as far as it is whole."


def find_bags(path: Path) -> list[Path]:
    """The bag at `path`, or every bag below it.

    Raises:
        InputError: if there is none.
    """
    if not path.exists():
        raise InputError(f"{path}: No such file or directory")
    if path.suffix == ".bag":
        raise InputError(f"{path}: this is a ROS 1 bag; `rosbags-convert` makes a ROS 2 bag of it")
    if path.is_file():
        return [path.parent if path.name == "metadata.yaml" else path]
    bags = set()
    for suffix in _STORAGE_SUFFIXES:
        for pattern in (f"[!.]*{suffix}", f"[!.]*{suffix}.zstd"):
            bags |= {file.parent for file in path.rglob(pattern)}
    if not bags:
        _require_readable([path, *path.glob("*")])
        raise InputError(f"{path}: there is no ROS 2 bag (a .mcap or .db3 file) in this folder")
    return sorted(bags)


@functools.cache
def _types() -> Any:
    return get_typestore(Stores.ROS2_JAZZY)


def _require_readable(paths: list[Path]) -> None:
    for path in paths:
        if path.exists() and not os.access(path, os.R_OK):
            raise InputError(
                f"{path}: Permission denied; only the user who records a bag can read it"
            )


def _storage_files(folder: Path) -> list[Path]:
    """In the order of rosbag2's numbers, in which `_9` comes before `_10`."""
    files = [file for file in folder.glob("[!.]*") if file.suffix in _STORAGE_SUFFIXES]
    return sorted(files, key=lambda file: (len(file.name), file.name))


def _read(path: Path, topics: Collection[str] | None) -> Iterator[BagMessage]:
    with Reader(path) as reader:
        wanted = [link for link in reader.connections if topics is None or link.topic in topics]
        for link, nanoseconds, serialized in reader.messages(wanted) if wanted else ():
            yield BagMessage(link.topic, link.msgtype, nanoseconds / 1e9, serialized)


def _scan(file: Path) -> Iterator[BagMessage]:
    """Read an MCAP file from its start, which needs neither its index nor its end."""
    types: dict[int, str] = {}
    channels: dict[int, Channel] = {}
    with file.open("rb") as stream:
        reader = StreamReader(stream, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES)
        for record in reader.records:
            if isinstance(record, Schema):
                types[record.id] = record.name
            elif isinstance(record, Channel) and record.message_encoding == "cdr":
                channels[record.id] = record
            elif isinstance(record, Message) and (channel := channels.get(record.channel_id)):
                message_type = types[channel.schema_id]
                yield BagMessage(channel.topic, message_type, record.log_time / 1e9, record.data)
