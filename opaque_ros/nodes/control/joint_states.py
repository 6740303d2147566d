"""The arm's joint states, and whether they can be trusted."""

import threading
import time
from typing import NamedTuple

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from opaque_ros.arm.control.hardware import AT_REST, JointReading
from opaque_ros.arm.errors import ControllerLost, require_finite
from opaque_ros.arm.trajectory import Floats
from opaque_ros.nodes.common.clocks import to_seconds
from opaque_ros.nodes.common.polling import PolledSubscription, best_effort
from opaque_ros.nodes.common.trajectories import in_joint_order
from opaque_ros.nodes.common.watchdog import HESITATION_TIMEOUT
from opaque_ros.rig.arm_file import ArmModel

JOINT_STATE_TIMEOUT = 2.0  # s
_QUEUE_DEPTH = 10
"""More than 1, since the arm's driver and the gripper's may share a topic."""
_FROZEN_AFTER = 0.15
"""Seconds for which positions may repeat to the last digit while the arm should be moving."""
_MAX_TRACKING_ERROR = 0.25
"""Radians between a joint and its set-point that no lag explains."""


class _GroupState(NamedTuple):
    """One reading of a group of joints: the arm's, or the first finger."""

    stamp: float
    positions: Floats
    velocities: Floats


class JointStateMonitor:
    """Merges the arm's and the gripper's joint states, and checks them. Any thread may call it.

    A reading that is not finite is never passed on: `invalid_reading` names it instead.
    """

    def __init__(self, node: Node, arm: ArmModel) -> None:
        self._node = node
        self._arm = arm
        self._finger_joints = arm.gripper.joints[:1]
        self._subscriptions = {
            topic: PolledSubscription(node, JointState, topic, best_effort(_QUEUE_DEPTH))
            for topic in {arm.controllers.joint_states, arm.controllers.finger_states}
        }
        self._latest: JointReading | None = None
        self._arm_state: _GroupState | None = None
        self._finger_state: _GroupState | None = None
        self._arm_arrival = self._finger_arrival = -np.inf
        self._last_change = 0.0
        """The timestamp of the last reading in which the arm's positions changed."""
        self._invalid: dict[tuple[str, ...], str] = {}
        self._lock = threading.Lock()

    @property
    def invalid_reading(self) -> str:
        """Which joint's last reading was not finite, or ""."""
        return next(iter(self._invalid.copy().values()), "")

    def latest(self) -> JointReading | None:
        """The newest reading. It is the same object until a newer one comes."""
        with self._lock:
            for topic, subscription in self._subscriptions.items():
                self._poll(topic, subscription)
            return self._latest

    def stream_problem(self, arm_timeout: float = JOINT_STATE_TIMEOUT) -> str:
        """Which joints are not being reported, or not as finite numbers, or ""."""
        self.latest()
        if self.invalid_reading:
            return self.invalid_reading
        topics = self._arm.controllers
        now = time.monotonic()
        if now - self._arm_arrival > arm_timeout:
            return self._describe_silence(self._arm.joints, topics.joint_states)
        if now - self._finger_arrival > JOINT_STATE_TIMEOUT:
            return self._describe_silence(self._finger_joints, topics.finger_states)
        return ""

    def tracking_problem(self, set_point: Floats | None) -> str:
        """Why the readings are not those of an arm that follows `set_point`, or ""."""
        problem = self.stream_problem(HESITATION_TIMEOUT)
        reading = self._latest
        if problem or reading is None:
            return problem
        error = 0.0 if set_point is None else np.abs(reading.positions - set_point).max()
        # Fake hardware at rest repeats its readings too, and that is no fault.
        should_move = error > 2 * self._arm.tolerance or np.abs(reading.velocities).max() > AT_REST
        if should_move and reading.stamp - self._last_change > _FROZEN_AFTER:
            topic = self._node.resolve_topic_name(self._arm.controllers.joint_states)
            return (
                f"the joint states on {topic} are frozen: they repeat one pose, as a relay's do "
                "after a reflex"
            )
        if error > _MAX_TRACKING_ERROR:
            return "the joints do not follow their controller; is the arm held or stopped?"
        return ""

    def _describe_silence(self, joints: tuple[str, ...], topic: str) -> str:
        return f"no positions of {', '.join(joints)} come on {self._node.resolve_topic_name(topic)}"

    def _poll(self, topic: str, subscription: PolledSubscription) -> None:
        """Take the newest state of the arm and of the finger, which may be in two messages."""
        arm_joints, finger_joints = self._arm.joints, self._finger_joints
        needs_arm = topic == self._arm.controllers.joint_states
        needs_finger = topic == self._arm.controllers.finger_states
        for message, arrival in subscription.take_newest_first():
            reported = set(message.name[: len(message.position)])
            if needs_finger and reported.issuperset(finger_joints):
                needs_finger = False
                if state := self._read(finger_joints, message, arrival, topic, self._finger_state):
                    self._finger_state, self._finger_arrival = state, arrival
            if needs_arm and reported.issuperset(arm_joints):
                needs_arm = False
                if state := self._read(arm_joints, message, arrival, topic, self._arm_state):
                    self._on_arm_state(state, arrival)
            if not (needs_arm or needs_finger):
                return

    def _read(
        self,
        joints: tuple[str, ...],
        message: JointState,
        arrival: float,
        topic: str,
        previous: _GroupState | None,
    ) -> _GroupState | None:
        """These joints' part of a message, or None if it is not finite."""
        stamp = to_seconds(message.header.stamp) or arrival
        positions = in_joint_order(joints, message.name, message.position)
        measured = in_joint_order(joints, message.name, message.velocity)
        # ros2_control gives NaN as the velocity of a joint that does not measure it.
        if previous is None:
            estimated = np.zeros(len(joints))
        elif stamp > previous.stamp:
            estimated = (positions - previous.positions) / (stamp - previous.stamp)
        else:
            estimated = previous.velocities
        velocities = np.where(np.isnan(measured), estimated, measured)
        try:
            require_finite("position", joints, positions, topic)
            require_finite("velocity", joints, velocities, topic)
        except ControllerLost as error:
            self._invalid[joints] = str(error)
            return None
        self._invalid.pop(joints, None)
        return _GroupState(stamp, positions, velocities)

    def _on_arm_state(self, state: _GroupState, arrival: float) -> None:
        previous = self._arm_state
        if (
            previous is None
            or state.stamp < previous.stamp
            or not np.array_equal(state.positions, previous.positions)
        ):
            self._last_change = state.stamp
        self._arm_state, self._arm_arrival = state, arrival
        if finger := self._finger_state:
            position, velocity = float(finger.positions[0]), float(finger.velocities[0])
            self._latest = JointReading(*state, position, velocity)
