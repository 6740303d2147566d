"""Writes a rosbag2 in MCAP where ROS, and so rosbag2 itself, is not installed."""

import copy
import errno
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple, Protocol, cast

import yaml

from opaque_ros.io.files import OWNER_ONLY
from opaque_ros.io.overwrite_guard import OWNER_ONLY_FOLDER

_METADATA_VERSION = 8
"""The last in which QoS profiles are text, which every release of rosbag2 reads."""
_CHUNK_BYTES = 2**26
"""More than comes between two flushes, so that each of them writes one chunk."""
_FOREVER = {"sec": 9_223_372_036, "nsec": 854_775_807}
_KEEP_LAST = _RELIABLE = _TRANSIENT_LOCAL = _AUTOMATIC = 1  # As rmw numbers its QoS policies.
_VOLATILE = 2
_QUEUE_DEPTH = 10
_YAML_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class BagTopic(NamedTuple):
    """A topic of a bag. `type` is as in "std_msgs/msg/String", and `latched` is transient-local."""

    name: str
    type: str
    latched: bool = False


class BagWriter(Protocol):
    """A new bag, made from its folder and its topics. A failure to write raises."""

    def write(self, topic: str, nanoseconds: int, serialized: bytes) -> None:
        """Add a message in CDR, with its Unix time."""

    def flush(self) -> None:
        """Let what has been added outlast this process."""

    def close(self) -> None: ...


class McapBagWriter:
    """After every `flush` the bag is whole, so any reader opens it even after `kill -9`.

    Only its index waits for `close`.
    """

    def __init__(self, folder: Path, topics: Sequence[BagTopic]) -> None:
        # Imported here, since a ROS installation has rosbag2 in their place.
        from mcap.writer import CompressionType, Writer
        from rosbags.typesys import Stores, get_typestore

        types = get_typestore(Stores.ROS2_JAZZY)
        folder.mkdir(OWNER_ONLY_FOLDER)
        self._path = folder / f"{folder.name}_0.mcap"
        self._file = _WholeFile(self._path)
        stream = cast(IO[bytes], self._file)
        self._mcap = Writer(stream, _CHUNK_BYTES, CompressionType.NONE)
        self._mcap.start(profile="ros2")
        schemas, hashes = {}, {}
        for name in dict.fromkeys(topic.type for topic in topics):
            definition, _ = types.generate_msgdef(name, ros_version=2)
            schemas[name] = self._mcap.register_schema(name, "ros2msg", definition.encode())
            hashes[name] = types.hash_rihs01(name)
        self._channels: dict[str, int] = {}
        self._topics: list[dict[str, str]] = []
        for name, message_type, latched in topics:
            qos = {"offered_qos_profiles": _qos_profiles(latched)}
            self._channels[name] = self._mcap.register_channel(
                name, "cdr", schemas[message_type], qos | {"topic_type_hash": hashes[message_type]}
            )
            described = {"name": name, "type": message_type, "serialization_format": "cdr"}
            self._topics.append(described | qos | {"type_description_hash": hashes[message_type]})
        self._counts: Counter[str] = Counter()
        self._start = self._end = 0

    def write(self, topic: str, nanoseconds: int, serialized: bytes) -> None:
        self._mcap.add_message(self._channels[topic], nanoseconds, serialized, nanoseconds)
        self._counts[topic] += 1
        self._start = min(self._start or nanoseconds, nanoseconds)
        self._end = max(self._end, nanoseconds)

    def flush(self) -> None:
        self._mcap.flush()
        self._write_metadata()

    def close(self) -> None:
        try:
            self._mcap.finish()
            self._file.flush(is_last=True)
            self._write_metadata()
        finally:
            self._file.close()

    def _write_metadata(self) -> None:
        extent = {
            "starting_time": {"nanoseconds_since_epoch": self._start},
            "duration": {"nanoseconds": self._end - self._start},
            "message_count": self._counts.total(),
        }
        information = {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **extent,
            "topics_with_message_count": [
                {"topic_metadata": topic, "message_count": self._counts[topic["name"]]}
                for topic in self._topics
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **copy.deepcopy(extent)}],
            "custom_data": {},
            "ros_distro": "jazzy",
        }
        # Not `write_text`, which would make the folder again after a withdrawal had erased it.
        draft = self._path.with_name(".metadata.yaml")
        document = {"rosbag2_bagfile_information": information}
        draft.write_text(yaml.dump(document, Dumper=_YAML_DUMPER, sort_keys=False))
        draft.replace(self._path.with_name("metadata.yaml"))


class _WholeFile:
    """An MCAP file that ends in a footer after every flush. The next flush writes over it."""

    def __init__(self, path: Path) -> None:
        from mcap.data_stream import RecordBuilder
        from mcap.records import DataEnd, Footer
        from mcap.writer import MCAP0_MAGIC

        records = RecordBuilder()
        DataEnd(data_section_crc=0).write(records)
        Footer(summary_start=0, summary_offset_start=0, summary_crc=0).write(records)
        self._ending: bytes = records.end() + MCAP0_MAGIC
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, OWNER_ONLY)
        self._written = 0
        self._pending = bytearray()

    def write(self, data: bytes) -> None:
        self._pending += data

    def tell(self) -> int:
        return self._written + len(self._pending)

    def flush(self, is_last: bool = False) -> None:
        """If there is no room, the file is left as the last flush left it."""
        data = self._pending if is_last else self._pending + self._ending
        try:
            if os.pwrite(self._descriptor, data, self._written) < len(data):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        except OSError:
            with suppress(OSError):
                os.ftruncate(self._descriptor, self._written)
                os.pwrite(self._descriptor, self._ending, self._written)
            raise
        self._written = self.tell()
        self._pending.clear()
        # Little and often, so that the store never waits for the disk behind a backlog of frames.
        os.fsync(self._descriptor)

    def close(self) -> None:
        os.close(self._descriptor)


def _qos_profiles(latched: bool) -> str:
    """What `ros2 bag play` offers a topic with. Reliable delivery suits every subscriber."""
    profile = {
        "history": _KEEP_LAST,
        "depth": 1 if latched else _QUEUE_DEPTH,
        "reliability": _RELIABLE,
        "durability": _TRANSIENT_LOCAL if latched else _VOLATILE,
        "liveliness": _AUTOMATIC,
        **{key: dict(_FOREVER) for key in ("deadline", "lifespan", "liveliness_lease_duration")},
        "avoid_ros_namespace_conventions": False,
    }
    return yaml.safe_dump([profile], sort_keys=False)
