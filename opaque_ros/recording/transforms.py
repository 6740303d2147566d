"""The frames of a rig as TF has them: the arm's links, the tower and the supplies."""

import re
import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from scipy.spatial.transform import Rotation

from opaque_ros.rig.geometry import Pose, Quaternion, Vector, yaw_quaternion
from opaque_ros.rig.links import all_positions, is_moving, joint_transform, joints_by_name
from opaque_ros.rig.rig_file import BENCH_FRAME, Rig
from opaque_ros.rig.urdf import link_of

_CDR_LITTLE_ENDIAN = b"\0\1\0\0"


class Transform(NamedTuple):
    """Where the frame `child` is in the frame `parent`."""

    parent: str
    child: str
    translation: Vector
    rotation: Quaternion


def bench_transforms(rig: Rig) -> list[Transform]:
    """The bench, which lies on the arm's base frame, and on it the tower and each supply block."""
    places = {"tower": rig.tower}
    for block in rig.blocks:
        name = re.sub(r"\W+", "_", block.name)
        places |= {f"supply_{name}_{slot}": pose for slot, pose in enumerate(block.supply, 1)}
    return [
        _upright(rig.arm.base_frame, BENCH_FRAME, Pose(0.0, 0.0)),
        *(_upright(BENCH_FRAME, name, pose) for name, pose in places.items()),
    ]


def link_transforms(robot: Element, positions: Mapping[str, float] | None) -> list[Transform]:
    """Across each moving joint of a URDF at these positions, or with None each fixed joint."""
    complete = all_positions(robot, positions or {})
    transforms = []
    for name, joint in joints_by_name(robot).items():
        if is_moving(joint) == (positions is not None):
            matrix = joint_transform(joint, complete[name])
            x, y, z, w = Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist()
            ends = link_of(joint, "parent"), link_of(joint, "child")
            transforms.append(Transform(*ends, tuple(matrix[:3, 3].tolist()), (w, x, y, z)))
    return transforms


def serialize_transforms(transforms: Sequence[Transform], seconds: int, nanoseconds: int) -> bytes:
    """A `tf2_msgs/TFMessage` in CDR, with this stamp. PyPI's ROS packages lack that type."""
    body = bytearray(struct.pack("<I", len(transforms)))

    def align(size: int) -> None:
        body.extend(bytes(-len(body) % size))

    for parent, child, translation, (w, x, y, z) in transforms:
        body += struct.pack("<iI", seconds, nanoseconds)
        for frame in (parent.encode(), child.encode()):
            align(4)
            body += struct.pack("<I", len(frame) + 1) + frame + b"\0"
        align(8)
        body += struct.pack("<7d", *translation, x, y, z, w)
    return _CDR_LITTLE_ENDIAN + body


def _upright(parent: str, child: str, pose: Pose) -> Transform:
    return Transform(parent, child, pose.position, yaw_quaternion(pose.yaw))
