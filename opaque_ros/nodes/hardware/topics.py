"""The arm's ros2_control controllers: their joint states, their topics, and the brake."""

import threading
import time
from functools import partial

import numpy as np
from action_msgs.srv import CancelGoal
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.task import Future
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from opaque_ros.arm.interface import ControllerLost, Joints
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.nodes.shell.conversions import seconds, trajectory_message
from opaque_ros.rig import ArmModel

GRIPPER_TRAJECTORY = "gripper_trajectory"

_FRESH = 0.1
_SILENCE = 2.0
SETTLING = 0.15
"""Seconds in which a stop takes effect. A second brake, from a reading made meanwhile, would nudge the arm on."""


class TopicHardware:
    """`Hardware` for the embedded arm, and the brake by which the trial node stops an arm whose node has died."""

    def __init__(self, node: Node, arm: ArmModel) -> None:
        self._node, self._model = node, arm
        names = arm.controllers
        self._arm = node.create_publisher(JointTrajectory, names.topic, 10)
        self._gripper = node.create_publisher(JointTrajectory, GRIPPER_TRAJECTORY, 10)
        self._cancel = node.create_client(CancelGoal, f"{names.action}/_action/cancel_goal")
        self._cancelling: Future | None = None
        self._changed = threading.Condition()
        self._finger = (0.0, 0.0)
        self._latest: Joints | None = None
        self._received = self._finger_received = -np.inf
        self._brake_due = False
        self._settled_at = -np.inf
        latest = QoSProfile(depth=2, reliability=ReliabilityPolicy.BEST_EFFORT)
        for topic in {names.joint_states, names.finger_states}:
            node.create_subscription(JointState, topic, partial(self._hear, topic), latest)

    @property
    def latest(self) -> Joints | None:
        """The last reading, without waiting."""
        return self._latest

    def silence(self) -> str:
        """Which joints are not being reported, or nothing."""
        arm, now = self._model, time.monotonic()
        for joints, topic, received in (
            (arm.joints, arm.controllers.joint_states, self._received),
            (arm.gripper.joints[:1], arm.controllers.finger_states, self._finger_received),
        ):
            if now - received > _SILENCE:
                return f"no positions of {', '.join(joints)} come on {self._node.resolve_topic_name(topic)}"
        return ""

    def absence(self) -> str:
        """Which controller cannot be reached, or nothing."""
        return "" if self._arm.get_subscription_count() else f"no controller listens on {self._arm.topic_name}"

    def trouble(self) -> str:
        trouble = self.silence() or self.absence()
        return trouble and f"{trouble}."

    def read(self) -> Joints:
        with self._changed:
            heard = self._changed.wait(_SILENCE)
            if (silence := self.silence()) or not heard or self._latest is None:
                raise ControllerLost(silence or f"no joint states have come for {_SILENCE:g} s")
            return self._latest

    def send(self, trajectory: Trajectory) -> None:
        self._settled_at = -np.inf
        publisher = self._arm if trajectory.joints == self._model.joints else self._gripper
        publisher.publish(trajectory_message(trajectory))

    def brake(self) -> None:
        """Cancel whatever goal the controller has, and replace whatever trajectory. Either alone stops the arm.

        The gripper is left alone: cancelling its goal would let go of the block.
        """
        self._cancel_goals()
        self._slow_down()

    @property
    def braking(self) -> bool:
        """Whether a brake still waits for a reading or an answer."""
        return self._brake_due or not (self._cancelling is None or self._cancelling.done())

    def flush(self) -> None:
        """Wait briefly until the controller has what was sent."""
        self._arm.wait_for_all_acked(Duration(seconds=0.5))

    def _cancel_goals(self) -> None:
        if self._cancel.service_is_ready():
            self._cancelling = self._cancel.call_async(CancelGoal.Request())  # A zero id and stamp mean every goal.

    def _slow_down(self) -> None:
        """Braking toward a stale position would jerk the arm back, so that waits for the next reading."""
        joints, now = self._latest, time.monotonic()
        if now < self._settled_at:
            return
        self._brake_due = joints is None or now - self._received > _FRESH
        if joints and not self._brake_due:
            self.send(Trajectory.braking(self._model.joints, joints.positions, joints.velocities))
            self._settled_at = now + SETTLING

    def _hear(self, topic: str, state: JointState) -> None:
        arm, now = self._model, time.monotonic()
        velocities = np.nan_to_num(state.velocity).tolist() if state.velocity else [0.0] * len(state.position)
        known = dict(zip(state.name, zip(state.position, velocities, strict=False), strict=False))
        if topic == arm.controllers.finger_states and arm.gripper.joints[0] in known:
            self._finger, self._finger_received = known[arm.gripper.joints[0]], now
        if topic != arm.controllers.joint_states or not all(name in known for name in arm.joints):
            return
        positions, speeds = np.array([known[name] for name in arm.joints]).T
        if not np.isfinite(positions).all():  # ros2_control reports NaN before its hardware is up.
            return
        with self._changed:
            self._latest = Joints(seconds(state.header.stamp) or now, positions, speeds, *self._finger)
            self._received = now
            self._changed.notify_all()
        if self._brake_due:
            self._slow_down()
