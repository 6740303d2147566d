"""What pick and place needs of an arm, and the ways in which an arm can fail."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from opaque_ros.arm.route import Segment
from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.rig.geometry import Pose

Plan = TypeVar("Plan")

AT_REST = 0.02
"""Radians a second below which a joint is still."""


@dataclass(frozen=True, eq=False)
class JointReading:
    """One reading of the arm's joints and its first finger. `stamp` is in the hardware's seconds.

    `reference` is where the controller is sending the joints now, if it says so.
    """

    stamp: float
    positions: Floats
    velocities: Floats
    finger: float
    finger_velocity: float
    reference: Floats | None = None


class Hardware(Protocol):
    """The arm's controllers."""

    def read(self) -> JointReading:
        """Wait for the next reading. Raises `ControllerLost` when none comes."""

    def send(self, trajectory: Trajectory) -> None:
        """Start a trajectory of the arm's joints, or of the gripper's."""

    def brake(self) -> None:
        """Bring the arm's joints to rest, along their path where that can be done."""


class Goal(Protocol):
    """A motion that a controller was asked for.

    Once it has ended, `failure` says why it fell short, if it did.
    """

    failure: str

    def ended(self) -> bool:
        """Raises `ControllerLost` when the controller has refused it, or is gone."""


class GoalHardware(Hardware, Protocol):
    """Controllers that report the end of each motion.

    `brake` also withdraws a goal that is not yet sent.
    """

    def follow(self, trajectory: Trajectory) -> Goal:
        """Start a trajectory of the arm's joints."""

    def grip(self, position: float, effort: float) -> Goal:
        """Send the gripper's joint to `position`."""


class OldArm(Protocol[Plan]):
    """An arm that moves its tool in straight lines.

    `stop` may be called from any thread; the rest block.
    """

    def tool_pose(self) -> Pose:
        """Where the tool is now."""

    def finger_width(self) -> float:
        """The measured gap between the fingers, in metres."""

    def plan(self, segments: Sequence[Segment]) -> list[Plan]:
        """A collision-checked plan within the rig's limits for each leg, from where the arm is.

        Nothing moves.
        """

    def execute(self, plan: Plan) -> None:
        """Follow a plan to its end."""

    def grasp(self, width: float) -> None:
        """Close the fingers on a block of this width."""

    def release(self) -> None:
        """Open the fingers."""

    def stop(self) -> None:
        """Halt now, keeping hold of any block. Every motion raises `Stopped` until `rearm`."""

    def rearm(self) -> None:
        """Allow motion again."""
