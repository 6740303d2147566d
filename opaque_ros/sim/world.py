"""The interface that each simulator implements."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from opaque_ros.rig import Pose
from opaque_ros.rig.geometry import yaw_quaternion

Floats = NDArray[np.float64]
Picture = NDArray[np.uint8]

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

    def frame(self) -> tuple[Picture, float] | None:
        """The camera's RGB picture and its time, when there is one that was not returned before."""

    def portrait(self) -> Picture:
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
