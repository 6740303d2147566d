"""Whether a rig's blocks have something to stand on."""

import math

from opaque_ros.errors import InputError
from opaque_ros.rig.bench import Rig
from opaque_ros.rig.geometry import Box, Pose

_MAX_GAP = 0.01
"""Metres between a block's underside and the surface below it that teaching and measuring may
leave.
"""


def hanging(rig: Rig, underside: Pose) -> str:
    """How a block that was put at `underside` would hang in mid-air, or nothing."""
    below = {
        name: underside.z - box.centre[2] - box.size[2] / 2
        for name, box in rig.obstacles.items()
        if _covers(box, underside) and box.centre[2] < underside.z + _MAX_GAP
    }
    if not below:
        return f"{underside} hangs in mid-air, over none of the rig's obstacles"
    name = min(below, key=below.__getitem__)
    return (
        f"{underside} hangs in mid-air, {1000 * below[name]:.0f} mm above the {name}"
        if below[name] > _MAX_GAP
        else ""
    )


def check_supported(rig: Rig) -> None:
    """Raise `InputError`, naming the first of the tower and the supplies that hangs in mid-air."""
    supplies = {
        f"{block.name} supply {slot}": pose
        for block in rig.blocks
        for slot, pose in enumerate(block.supply, 1)
    }
    for label, pose in {"tower": rig.tower, **supplies}.items():
        if fault := hanging(rig, pose):
            raise InputError(
                f"{rig.path}: {label} at {fault}. Teach it again, or add what it stands on to "
                "`obstacles`"
            )


def _covers(box: Box, pose: Pose) -> bool:
    cos, sin = math.cos(math.radians(box.yaw)), math.sin(math.radians(box.yaw))
    x, y = pose.x - box.centre[0], pose.y - box.centre[1]
    return abs(cos * x + sin * y) <= box.size[0] / 2 and abs(cos * y - sin * x) <= box.size[1] / 2
