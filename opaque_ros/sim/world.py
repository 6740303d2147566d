"""The interface that each simulator implements, and the ground truth that it gives."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from opaque_ros.arm.trajectory import Floats
from opaque_ros.rig.geometry import Pose, Quaternion, Vector
from opaque_ros.rig.gripper import Gripper
from opaque_ros.sim.scene import Scene

RgbImage = NDArray[np.uint8]

SERVO_TIME_CONSTANT = 0.05
"""A world's joint damping over stiffness, in seconds. A velocity feed-forward cancels the lag."""

_GRIP_STIFFNESS = 1250.0
"""Newtons with which a gripper presses, for each metre that it is sent inside a block."""
_MAX_STANDING_TILT = 5.0
"""Degrees."""
_MAX_STANDING_GAP = 0.003
"""Metres between a block of the tower and the one below."""


def finger_stiffness(gripper: Gripper) -> float:
    """The stiffness of each gripper joint's servo, in N/m or N·m/rad."""
    leverage = gripper.width_speed(gripper.position(gripper.open_width / 2), velocity=1.0)
    return _GRIP_STIFFNESS * leverage**2 / len(gripper.joints)


@dataclass(frozen=True)
class BlockState:
    """Where a block really is.

    Attributes:
        pose: the centre of its underside, and its yaw.
        tilt: degrees from upright.
        orientation: its whole rotation.
    """

    pose: Pose
    tilt: float
    orientation: Quaternion

    @classmethod
    def at(cls, position: Vector, orientation: Quaternion) -> "BlockState":
        w, x, y, z = orientation
        yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y**2 + z**2))
        tilt = 2 * math.asin(min(1.0, math.hypot(x, y)))
        return cls(Pose(*position, yaw=math.degrees(yaw)), math.degrees(tilt), orientation)


class World(Protocol):
    """Physics and a camera for one `Scene`.

    Joint arrays hold the arm's joints, and then the gripper's. Blocks are named by their ids.
    """

    @property
    def time(self) -> float:
        """Simulated seconds. It never runs backwards, not even on `reset`."""

    def drive(self, positions: Floats, velocities: Floats) -> None:
        """Set the targets of the joints' servos."""

    def advance(self, seconds: float) -> None:
        """Let about this much simulated time pass."""

    def joints(self) -> tuple[Floats, Floats]:
        """The measured positions and velocities."""

    def frame(self) -> tuple[RgbImage, float] | None:
        """The camera's image and its time, or None if there is no new one."""

    def portrait(self) -> RgbImage:
        """An image of the whole bench, for people to look at."""

    def move_hand(self, pose: Pose) -> None:
        """Put the person's hand at `pose`."""

    def move_mark(self, index: int, pose: Pose) -> None:
        """Put one of the `MAX_GOAL_MARKS` marks at `pose`."""

    def carry(self, block: str, pose: Pose) -> None:
        """Hold a block at `pose` during the next `advance`. Only the simulated person does this."""

    def blocks(self) -> dict[str, BlockState]:
        """Every block's true state."""

    def reset(self, poses: Mapping[str, Pose]) -> None:
        """Put every block at its pose. The arm stays where it is."""

    def close(self) -> None:
        """Release the renderer and any process."""


@dataclass(frozen=True)
class StandingBlock:
    """A block of the true tower. `offset` is its distance in metres from the tower's position."""

    id: str
    name: str
    by_person: bool
    pose: Pose
    offset: float


def standing_blocks(scene: Scene, world: World) -> tuple[StandingBlock, ...]:
    """The upright blocks that rest on one another at the tower's position, bottom up."""
    states = world.blocks()
    tower: list[StandingBlock] = []
    top = scene.rig.tower.z
    for block in sorted(scene.blocks, key=lambda block: states[block.id].pose.z):
        pose = states[block.id].pose
        offset = pose.horizontal_distance(scene.rig.tower)
        upright = states[block.id].tilt < _MAX_STANDING_TILT
        on_top = offset < scene.rig.block_width / 2 and abs(pose.z - top) < _MAX_STANDING_GAP
        if upright and on_top:
            tower.append(StandingBlock(block.id, block.name, block.for_person, pose, offset))
            top = pose.z + block.height
    return tuple(tower)
