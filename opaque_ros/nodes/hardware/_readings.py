"""The arm's joint states, and whether they can be believed."""

import threading
import time

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from opaque_ros.arm.interface import AT_REST, Joints
from opaque_ros.arm.trajectory import Floats
from opaque_ros.nodes.shell._polling import Polled
from opaque_ros.nodes.shell.conversions import seconds
from opaque_ros.nodes.shell.health import HESITATION
from opaque_ros.rig import ArmModel

SILENCE = 2.0
_DEPTH = 10
"""Messages kept on a topic that the arm's driver and the gripper's may share."""
_REPEATED = 0.15
"""Seconds for which positions may repeat to the last digit while the arm should be moving."""
_NOT_FOLLOWING = 0.25
"""Radians between a joint and its set-point that no lag explains."""


class Readings:
    """Any thread may call any method."""

    def __init__(self, node: Node, arm: ArmModel) -> None:
        names = arm.controllers
        self._node, self._arm = node, arm
        self._topics = {
            name: Polled(node, JointState, name, _DEPTH) for name in {names.joint_states, names.finger_states}
        }
        self._latest: Joints | None = None
        self._finger = (0.0, 0.0)
        self._received = self._finger_received = -np.inf
        self._changed = 0.0
        self._lock = threading.Lock()

    def latest(self) -> Joints | None:
        """The same object until a newer reading comes."""
        with self._lock:
            for name, topic in self._topics.items():
                self._catch_up(name, topic)
            return self._latest

    def silence(self, arm_limit: float = SILENCE) -> str:
        """Which joints are not being reported, or nothing."""
        self.latest()
        arm, now = self._arm, time.monotonic()
        for joints, topic, quiet, limit in (
            (arm.joints, arm.controllers.joint_states, now - self._received, arm_limit),
            (arm.gripper.joints[:1], arm.controllers.finger_states, now - self._finger_received, SILENCE),
        ):
            if quiet > limit:
                return f"no positions of {', '.join(joints)} come on {self._node.resolve_topic_name(topic)}"
        return ""

    def doubt(self, reference: Floats | None) -> str:
        """Why the readings are not those of an arm that is at or on its way to `reference`, or nothing.

        Fake hardware at rest repeats its readings too, so repeating counts only while they should be changing.
        """
        silence, joints = self.silence(HESITATION), self._latest
        if silence or joints is None:
            return silence
        behind = 0.0 if reference is None else np.abs(joints.positions - reference).max()
        should_change = behind > 2 * self._arm.tolerance or np.abs(joints.velocities).max() > AT_REST
        if should_change and joints.stamp - self._changed > _REPEATED:
            topic = self._node.resolve_topic_name(self._arm.controllers.joint_states)
            return f"the joint states on {topic} are frozen: they repeat one pose, as a relay's do after a reflex"
        if behind > _NOT_FOLLOWING:
            return "the joints do not follow their controller; is the arm held or stopped?"
        return ""

    def _catch_up(self, name: str, topic: Polled) -> None:
        """Take the newest word on the arm and on the finger, which may come in different messages."""
        arm = self._arm
        arm_due, finger_due = name == arm.controllers.joint_states, name == arm.controllers.finger_states
        for state, received in topic.newest_first():
            velocities = np.nan_to_num(state.velocity).tolist() if state.velocity else [0.0] * len(state.position)
            known = dict(zip(state.name, zip(state.position, velocities, strict=False), strict=False))
            if finger_due and arm.gripper.joints[0] in known:
                self._finger, self._finger_received, finger_due = known[arm.gripper.joints[0]], received, False
            if arm_due and all(joint in known for joint in arm.joints):
                positions, speeds = np.array([known[joint] for joint in arm.joints]).T
                self._hear_arm(seconds(state.header.stamp) or received, positions, speeds, received)
                arm_due = False
            if not (arm_due or finger_due):
                return

    def _hear_arm(self, stamp: float, positions: Floats, speeds: Floats, received: float) -> None:
        if not np.isfinite(positions).all():  # ros2_control reports NaN before its hardware is up.
            return
        last = self._latest
        if last is None or stamp < last.stamp or not np.array_equal(positions, last.positions):
            self._changed = stamp
        self._latest, self._received = Joints(stamp, positions, speeds, *self._finger), received
