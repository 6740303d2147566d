"""The arm's joint states, and whether they can be believed."""

import threading
import time
from typing import NamedTuple

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from opaque_ros.arm.control.hardware import AT_REST, JointReading
from opaque_ros.arm.errors import ControllerLost, require_finite
from opaque_ros.arm.trajectory import Floats
from opaque_ros.nodes.common.conversions import in_joint_order, to_seconds
from opaque_ros.nodes.common.polling import PolledSubscription
from opaque_ros.nodes.common.watchdog import HESITATION_TIMEOUT
from opaque_ros.rig.arm_file import ArmModel

SILENCE = 2.0
_DEPTH = 10
"""Messages kept on a topic that the arm's driver and the gripper's may share."""
_REPEATED = 0.15
"""Seconds for which positions may repeat to the last digit while the arm should be moving."""
_NOT_FOLLOWING = 0.25
"""Radians between a joint and its set-point that no lag explains."""


class _Reading(NamedTuple):
    stamp: float
    positions: Floats
    velocities: Floats


class JointStateMonitor:
    """Any thread may call any method.

    No reading that is not finite is passed on: `fault` names it instead.
    """

    def __init__(self, node: Node, arm: ArmModel) -> None:
        names = arm.controllers
        self._node, self._arm = node, arm
        self._topics = {
            name: PolledSubscription(node, JointState, name, _DEPTH)
            for name in {names.joint_states, names.finger_states}
        }
        self._latest: JointReading | None = None
        self._finger: _Reading | None = None
        self._arm_reading: _Reading | None = None
        self._faults: dict[tuple[str, ...], str] = {}
        self._received = self._finger_received = -np.inf
        self._changed = 0.0
        self._lock = threading.Lock()

    @property
    def fault(self) -> str:
        """Which joint's last reading was not finite, or nothing."""
        return next(iter(self._faults.copy().values()), "")

    def latest(self) -> JointReading | None:
        """The same object until a newer reading comes."""
        with self._lock:
            for name, topic in self._topics.items():
                self._catch_up(name, topic)
            return self._latest

    def silence(self, arm_limit: float = SILENCE) -> str:
        """Which joints are not being reported, or not as finite numbers; or nothing."""
        self.latest()
        if self.fault:
            return self.fault
        arm, now = self._arm, time.monotonic()
        for joints, topic, quiet, limit in (
            (arm.joints, arm.controllers.joint_states, now - self._received, arm_limit),
            (
                arm.gripper.joints[:1],
                arm.controllers.finger_states,
                now - self._finger_received,
                SILENCE,
            ),
        ):
            if quiet > limit:
                return (
                    f"no positions of {', '.join(joints)} come on "
                    f"{self._node.resolve_topic_name(topic)}"
                )
        return ""

    def doubt(self, reference: Floats | None) -> str:
        """Why the readings are not those of an arm that is at or on its way to `reference`, or
        nothing.

        Fake hardware at rest repeats its readings too, so repeating counts only while they should
        be changing.
        """
        silence, joints = self.silence(HESITATION_TIMEOUT), self._latest
        if silence or joints is None:
            return silence
        behind = 0.0 if reference is None else np.abs(joints.positions - reference).max()
        should_change = (
            behind > 2 * self._arm.tolerance or np.abs(joints.velocities).max() > AT_REST
        )
        if should_change and joints.stamp - self._changed > _REPEATED:
            topic = self._node.resolve_topic_name(self._arm.controllers.joint_states)
            return (
                f"the joint states on {topic} are frozen: they repeat one pose, as a relay's do "
                "after a reflex"
            )
        if behind > _NOT_FOLLOWING:
            return "the joints do not follow their controller; is the arm held or stopped?"
        return ""

    def _catch_up(self, name: str, topic: PolledSubscription) -> None:
        """Take the newest word on the arm and on the finger, which may come in different
        messages.
        """
        arm = self._arm
        arm_due, finger_due = (
            name == arm.controllers.joint_states,
            name == arm.controllers.finger_states,
        )
        finger = arm.gripper.joints[:1]
        for state, received in topic.newest_first():
            reported = set(state.name[: len(state.position)])
            if finger_due and reported.issuperset(finger):
                finger_due = False
                if reading := self._read(finger, state, received, name, self._finger):
                    self._finger, self._finger_received = reading, received
            if arm_due and reported.issuperset(arm.joints):
                arm_due = False
                if reading := self._read(arm.joints, state, received, name, self._arm_reading):
                    self._hear_arm(reading, received)
            if not (arm_due or finger_due):
                return

    def _read(
        self,
        joints: tuple[str, ...],
        state: JointState,
        received: float,
        topic: str,
        last: _Reading | None,
    ) -> _Reading | None:
        """These joints' part of `state`, or None if that is not finite.

        ros2_control gives NaN as the velocity of a joint that measures none. It is then told from
        the positions.
        """
        stamp = to_seconds(state.header.stamp) or received
        positions, velocities = (
            in_joint_order(joints, state.name, values)
            for values in (state.position, state.velocity)
        )
        changing = np.zeros(len(joints))
        if last:
            changing = (
                (positions - last.positions) / (stamp - last.stamp)
                if stamp > last.stamp
                else last.velocities
            )
        velocities = np.where(np.isnan(velocities), changing, velocities)
        try:
            require_finite("position", joints, positions, topic)
            require_finite("velocity", joints, velocities, topic)
        except ControllerLost as error:
            self._faults[joints] = str(error)
            return None
        self._faults.pop(joints, None)
        return _Reading(stamp, positions, velocities)

    def _hear_arm(self, reading: _Reading, received: float) -> None:
        last = self._arm_reading
        if (
            last is None
            or reading.stamp < last.stamp
            or not np.array_equal(reading.positions, last.positions)
        ):
            self._changed = reading.stamp
        self._arm_reading, self._received = reading, received
        if finger := self._finger:
            self._latest = JointReading(
                *reading, float(finger.positions[0]), float(finger.velocities[0])
            )
