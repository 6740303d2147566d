"""The interface that each simulator implements."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from opaque_ros.arm.trajectory import Floats
from opaque_ros.rig.geometry import Pose, yaw_quaternion
from opaque_ros.sim.scene import Scene

RgbImage = NDArray[np.uint8]

SERVO_LAG = 0.05
"""Seconds: each servo's damping over its stiffness, which a velocity feed-forward cancels."""


@dataclass(frozen=True)
class BlockState:
    """The centre of a block's underside with its yaw, and how far it is tipped from upright, in
    degrees.

    `quaternion` is its whole turn as (w, x, y, z), where the simulator gives that.
    """

    pose: Pose
    tilt: float
    quaternion: tuple[float, ...] = ()

    @property
    def turn(self) -> tuple[float, ...]:
        return self.quaternion or yaw_quaternion(self.pose.yaw)


class World(Protocol):
    """Physics and a camera for one `Scene`.

    Joint arrays hold the arm's joints, then the gripper's.
    """

    @property
    def time(self) -> float:
        """Simulated seconds. It never runs backwards, not even on `reset`."""

    def drive(self, positions: Floats, velocities: Floats) -> None:
        """Set what the joints' servos follow."""

    def advance(self, seconds: float) -> None:
        """Let about this much simulated time pass."""

    def joints(self) -> tuple[Floats, Floats]:
        """Measured positions and velocities."""

    def frame(self) -> tuple[RgbImage, float] | None:
        """The camera's RGB picture and its time, when there is one that was not returned before."""

    def portrait(self) -> RgbImage:
        """An RGB picture of the whole bench, for people to look at."""

    def move_hand(self, pose: Pose) -> None:
        """Put the person's hand at `pose`."""

    def carry(self, block: str, pose: Pose) -> None:
        """Hold a block, by its id, at `pose` for the next `advance`.

        Only the simulated person does this.
        """

    def blocks(self) -> dict[str, BlockState]:
        """Every block's true state, by id."""

    def reset(self, places: Mapping[str, Pose]) -> None:
        """Put every block, by its id, at its place. The arm stays where it is."""

    def close(self) -> None:
        """Release the renderer and any process."""


_MAX_TILT = 5.0
_MAX_GAP = 0.003


@dataclass(frozen=True)
class StandingBlock:
    """`offset` is the distance in metres from the rig's tower position."""

    id: str
    name: str
    by_person: bool
    pose: Pose
    offset: float


def standing(scene: Scene, states: dict[str, BlockState]) -> tuple[StandingBlock, ...]:
    """The upright blocks that rest on one another at the tower's position, bottom up."""
    tower: list[StandingBlock] = []
    top = scene.rig.tower.z
    for block in sorted(scene.blocks, key=lambda block: states[block.id].pose.z):
        pose = states[block.id].pose
        offset = math.dist(pose.position[:2], scene.rig.tower.position[:2])
        if (
            offset < scene.rig.block_width / 2
            and states[block.id].tilt < _MAX_TILT
            and abs(pose.z - top) < _MAX_GAP
        ):
            tower.append(StandingBlock(block.id, block.name, block.for_person, pose, offset))
            top = pose.z + block.height
    return tuple(tower)
