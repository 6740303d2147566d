"""Gazebo's Python bindings, which carry their version in their name."""

import importlib
from typing import Any

from opaque_ros.errors import MissingComponent

REMEDY = (
    "run `make gazebo` in the opaque_ros checkout, or install this package's dependencies with "
    "rosdep"
)
_VERSIONS = {"gz.transport13": "gz.msgs10", "gz.transport14": "gz.msgs11"}
"""ROS 2 Jazzy's, then conda-forge's."""


def _bindings() -> tuple[Any, str]:
    for transport, messages in _VERSIONS.items():
        try:
            return importlib.import_module(transport), messages
        except ModuleNotFoundError:
            continue
    raise MissingComponent(
        f"Gazebo's Python bindings ({' or '.join(_VERSIONS)}) are not installed; {REMEDY}"
    )


_transport, _messages = _bindings()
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


class Latest:
    """The newest message on a topic. It is parsed only when asked for: most are never looked at."""

    def __init__(self, node: Any, topic: str, kind: Any) -> None:
        self._kind = kind
        self._raw: bytes | None = None
        self._parsed: tuple[bytes | None, Any] = (None, None)
        node.subscribe_raw(
            topic, self._keep, kind.DESCRIPTOR.full_name, _transport.SubscribeOptions()
        )

    def get(self) -> Any:
        """The same object until a newer message comes, and None before the first."""
        raw = self._raw
        if raw is not self._parsed[0]:
            self._parsed = (raw, self._kind.FromString(raw))
        return self._parsed[1]

    def _keep(self, raw: bytes, _: object) -> None:
        self._raw = raw
