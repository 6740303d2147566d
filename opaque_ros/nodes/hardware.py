"""The arm's ros2_control controllers, through their topics."""

import threading
import time

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from opaque_ros.arm.interface import ControllerLost, Joints
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.nodes.conversions import seconds, trajectory_message
from opaque_ros.rig import ArmModel

JOINT_STATES = "joint_states"
ARM_TRAJECTORY = "joint_trajectory"
GRIPPER_TRAJECTORY = "gripper_trajectory"

_FRESH = 0.1
_SILENCE = 2.0


class TopicHardware:
    """`Hardware` for the arm node, and the brake by which the trial node stops an arm whose node has died."""

    def __init__(self, node: Node, arm: ArmModel) -> None:
        self._model = arm
        self._arm = node.create_publisher(JointTrajectory, ARM_TRAJECTORY, 10)
        self._gripper = node.create_publisher(JointTrajectory, GRIPPER_TRAJECTORY, 10)
        self._changed = threading.Condition()
        self._known: dict[str, tuple[float, float]] = {}
        self._latest: Joints | None = None
        self._received = -np.inf
        self._brake_due = False
        latest = QoSProfile(depth=2, reliability=ReliabilityPolicy.BEST_EFFORT)
        node.create_subscription(JointState, JOINT_STATES, self._hear, latest)

    def trouble(self) -> str:
        if time.monotonic() - self._received > _SILENCE:
            return f"no positions for all of the arm's and the gripper's joints come on {JOINT_STATES}."
        return "" if self._arm.get_subscription_count() else f"no controller listens on {self._arm.topic_name}."

    def read(self) -> Joints:
        with self._changed:
            if not self._changed.wait(_SILENCE) or self._latest is None:
                raise ControllerLost(f"no joint states have come for {_SILENCE:g} s")
            return self._latest

    def send(self, trajectory: Trajectory) -> None:
        publisher = self._arm if trajectory.joints == self._model.joints else self._gripper
        publisher.publish(trajectory_message(trajectory))

    def brake(self) -> None:
        """Braking toward a stale position would jerk the arm back, so that waits for the next reading."""
        joints = self._latest
        self._brake_due = joints is None or time.monotonic() - self._received > _FRESH
        if joints and not self._brake_due:
            self.send(Trajectory.braking(self._model.joints, joints.positions, joints.velocities))

    @property
    def braking(self) -> bool:
        """Whether a brake still waits for a reading."""
        return self._brake_due

    def flush(self) -> None:
        """Wait briefly until the controller has what was sent."""
        self._arm.wait_for_all_acked(Duration(seconds=0.5))

    def _hear(self, state: JointState) -> None:
        # The arm's and the gripper's drivers may each publish their own joints.
        velocities = state.velocity or [0.0] * len(state.position)
        self._known.update(zip(state.name, zip(state.position, velocities, strict=False), strict=False))
        names = (*self._model.joints, self._model.gripper.joints[0])
        if names[0] not in state.name or not all(name in self._known for name in names):
            return
        position, velocity = np.array([self._known[name] for name in names]).T
        with self._changed:
            self._latest = Joints(seconds(state.header.stamp), position[:-1], velocity[:-1], position[-1], velocity[-1])
            self._received = time.monotonic()
            self._changed.notify_all()
        if self._brake_due:
            self.brake()
