"""Chooses what writes a bag: rosbag2, as `ros2 bag record` does, or else the mcap library."""

import importlib
import importlib.util
from collections.abc import Callable, Sequence
from pathlib import Path

from opaque_ros.io.resources import shipped_path
from opaque_ros.recording.bag_writer import BagTopic, BagWriter, McapBagWriter

_QUEUE_DEPTH = 10
_MAX_BUFFERED_BYTES = 32_000
"""More than rosbag2 keeps in memory, with the chunks of config/rosbag2.yaml."""

OpenBag = Callable[[Path, Sequence[BagTopic]], BagWriter]


def bag_writer_class() -> OpenBag:
    """Raises `ModuleNotFoundError` now if neither is installed, and not at the first bag."""
    if importlib.util.find_spec("rosbag2_py"):
        return Rosbag2Writer
    for module in ("mcap.writer", "rosbags.typesys"):
        importlib.import_module(module)
    return McapBagWriter


class Rosbag2Writer:
    """rosbag2 has no flush, so it is given small chunks, each of which it writes when full."""

    def __init__(self, folder: Path, topics: Sequence[BagTopic]) -> None:
        from rosbag2_py import ConverterOptions, SequentialWriter, StorageOptions, TopicMetadata
        from rosbag2_py._storage import QoS

        self._folder = folder
        self._size_on_disk = self._bytes_since = 0
        self._writer = SequentialWriter()
        config = str(shipped_path("config", "rosbag2.yaml"))
        storage = StorageOptions(uri=str(folder), storage_id="mcap", storage_config_uri=config)
        self._writer.open(storage, ConverterOptions("cdr", "cdr"))
        for index, (name, message_type, latched) in enumerate(topics):
            qos = QoS(1).transient_local() if latched else QoS(_QUEUE_DEPTH)
            self._writer.create_topic(TopicMetadata(index, name, message_type, "cdr", [qos]))

    def write(self, topic: str, nanoseconds: int, serialized: bytes) -> None:
        self._writer.write(topic, serialized, nanoseconds)
        self._bytes_since += len(serialized)

    def flush(self) -> None:
        """rosbag2 reports no failed write, so this raises if the bag is gone or does not grow."""
        size = sum(file.stat().st_size for file in self._folder.iterdir())
        if size != self._size_on_disk:
            self._size_on_disk, self._bytes_since = size, 0
        elif self._bytes_since > _MAX_BUFFERED_BYTES:
            raise OSError("its file cannot grow")

    def close(self) -> None:
        self._writer.close()
