"""Gazebo's Python bindings, whose module names depend on where they were installed from."""

import importlib
from typing import Any

from opaque_ros.errors import MissingComponent

REMEDY = (
    "run `make gazebo` in the opaque_ros checkout, or install this package's dependencies with "
    "rosdep"
)
_VERSIONS = {"gz.transport13": "gz.msgs10", "gz.transport14": "gz.msgs11"}
"""The transport module and its messages' package: ROS 2 Jazzy's, then conda-forge's."""


def _import_bindings() -> tuple[Any, str]:
    for transport, messages in _VERSIONS.items():
        try:
            return importlib.import_module(transport), messages
        except ModuleNotFoundError:
            continue
    raise MissingComponent(
        f"Gazebo's Python bindings ({' or '.join(_VERSIONS)}) are not installed; {REMEDY}"
    )


_transport, _messages = _import_bindings()
Boolean = importlib.import_module(f"{_messages}.boolean_pb2").Boolean
Empty = importlib.import_module(f"{_messages}.empty_pb2").Empty
Image = importlib.import_module(f"{_messages}.image_pb2").Image
JointTrajectory = importlib.import_module(f"{_messages}.joint_trajectory_pb2").JointTrajectory
Model = importlib.import_module(f"{_messages}.model_pb2").Model
Poses = importlib.import_module(f"{_messages}.pose_v_pb2").Pose_V


def connect(partition: str) -> Any:
    """A transport node that hears only the server in `partition`."""
    options = _transport.NodeOptions()
    options.partition = partition
    return _transport.Node(options)


class LatestMessage:
    """Keeps the newest message on a topic. Most are never read, so it is parsed only on demand."""

    def __init__(self, node: Any, topic: str, message_type: Any) -> None:
        self._type = message_type
        self._raw: bytes | None = None
        self._parsed_raw: bytes | None = None
        self._message: Any = None
        node.subscribe_raw(
            topic,
            self._on_message,
            message_type.DESCRIPTOR.full_name,
            _transport.SubscribeOptions(),
        )

    def get(self) -> Any:
        """The same object until a newer message comes, and None before the first."""
        raw = self._raw
        if raw is not self._parsed_raw:
            self._parsed_raw, self._message = raw, self._type.FromString(raw)
        return self._message

    def _on_message(self, raw: bytes, _: object) -> None:
        self._raw = raw
