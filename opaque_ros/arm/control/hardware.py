"""What an `Arm` needs from its controllers. The nodes implement these interfaces over ROS."""

from dataclasses import dataclass
from typing import Protocol

from opaque_ros.arm.trajectory import Floats, Trajectory

AT_REST = 0.02
"""The speed below which a joint counts as still, in rad/s."""
FLICKER = 1.5
"""Encoder steps within which a joint has not moved."""
FINGER_MOVEMENT = 0.0005
"""Metres of width that count as movement. Franka's and Robotiq's grippers report no velocity."""


@dataclass(frozen=True, eq=False)
class JointReading:
    """One reading of the arm's joints and of the gripper's first joint.

    Attributes:
        stamp: seconds on the hardware's clock.
        positions: of the arm's joints, in radians and in the arm file's order.
        velocities: of the same, in rad/s.
        finger: the finger joint's position. `Gripper.width` converts it to a width. It is NaN
            until the gripper has reported, which some do only while they move.
        finger_velocity: that joint's velocity.
        reference: the controller's set-point for the arm's joints, if it reports one.
    """

    stamp: float
    positions: Floats
    velocities: Floats
    finger: float
    finger_velocity: float
    reference: Floats | None = None


class Hardware(Protocol):
    """Controllers that take trajectories on a topic, and give no answer."""

    def read(self) -> JointReading:
        """Wait for the next reading. Raises `ControllerLost` when none comes."""

    def send(self, trajectory: Trajectory) -> None:
        """Start a trajectory of the arm's joints, or of the gripper's."""

    def brake(self) -> None:
        """Bring the arm's joints to rest, along their path if possible."""


class Goal(Protocol):
    """An action goal that was sent to a controller.

    Attributes:
        failure: once the goal has ended, why it did not succeed. Otherwise "".
    """

    failure: str

    def ended(self) -> bool:
        """Raises `ControllerLost` when the controller has rejected the goal, or is gone."""


class GoalHardware(Hardware, Protocol):
    """Controllers that also serve actions. `brake` withdraws any goal that is not yet sent."""

    def follow(self, trajectory: Trajectory) -> Goal:
        """Start a trajectory of the arm's joints."""

    def grip(self, position: float, effort: float) -> Goal:
        """Send the gripper's joint to `position`."""
