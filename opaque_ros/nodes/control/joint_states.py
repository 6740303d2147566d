"""The arm's joint states, and whether they can be trusted."""

import math
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from opaque_ros.arm.control.hardware import AT_REST, FINGER_MOVEMENT, JointReading
from opaque_ros.arm.errors import ControllerLost, require_finite
from opaque_ros.arm.trajectory import Floats, joint_distance, unwrapped
from opaque_ros.nodes.common.clocks import to_seconds
from opaque_ros.nodes.common.polling import PolledSubscription, best_effort
from opaque_ros.nodes.common.watchdog import HESITATION_TIMEOUT
from opaque_ros.rig.arm_file import ArmModel

JOINT_STATE_TIMEOUT = 2.0  # s
_QUEUE_DEPTH = 50
"""Several drivers may share a topic, and a fast one must not push out a slow one's message."""
_FROZEN_AFTER = 0.15
"""Seconds for which positions may repeat to the last digit while the arm should be moving."""
_MAX_TRACKING_ERROR = 0.25
"""Radians between a joint and its set-point that no lag explains."""
_FINGERS_STILL_AFTER = 0.3
"""Seconds without a report after which the fingers' last velocity no longer holds."""
_LAST_REPORT_OF_A_MOVE = 3.0
"""Seconds after a move within which a gripper's silence is a habit. Later it is a fault."""


class _JointSample(NamedTuple):
    """One joint's part of one message. `arrival` is on the steady clock."""

    stamp: float
    position: float
    velocity: float
    arrival: float


_NEVER_HEARD = _JointSample(-math.inf, math.nan, 0.0, -math.inf)


class JointStateMonitor:
    """Merges the joint states, which may come in several messages, and checks them.

    Each joint has its own age. A reading that is not finite is never passed on: `invalid_reading`
    names it instead. Any thread may call it.
    """

    def __init__(
        self, node: Node, arm: ArmModel, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._node = node
        self._arm = arm
        self._clock = clock
        self._finger = arm.gripper.joints[0]
        self._topics = dict.fromkeys(arm.joints, arm.controllers.joint_states)
        self._topics[self._finger] = arm.controllers.finger_states
        self._subscriptions = {
            topic: PolledSubscription(node, JointState, topic, best_effort(_QUEUE_DEPTH))
            for topic in set(self._topics.values())
        }
        self._samples = dict.fromkeys(self._topics, _NEVER_HEARD)
        self._latest: JointReading | None = None
        self._last_change = 0.0
        """The timestamp of the last reading in which the arm's positions changed."""
        self._last_rest = 0.0
        """The same for one whose velocities were those of rest."""
        self._finger_moved = _NEVER_HEARD
        """The fingers' sample from when they last moved, or were last told to."""
        self._invalid: dict[str, str] = {}
        self._lock = threading.Lock()

    @property
    def invalid_reading(self) -> str:
        """Which joint's last reading was not finite, or ""."""
        return next(iter(self._invalid.copy().values()), "")

    @property
    def finger_age(self) -> float:
        """Seconds since the gripper's last report."""
        return self._age(self._finger)

    def latest(self) -> JointReading | None:
        """The newest reading. It is the same object until the arm's joints are reported again."""
        with self._lock:
            reported: set[str] = set()
            for topic in self._subscriptions:
                reported |= self._poll(topic)
            if reported - {self._finger}:
                self._merge()
            return self._latest

    def expect_finger_move(self) -> None:
        """Call this when the gripper is commanded. It may fall silent afterwards."""
        with self._lock:
            self._finger_moved = self._finger_moved._replace(arrival=self._clock())

    def stream_problem(self, arm_timeout: float = JOINT_STATE_TIMEOUT) -> str:
        """Which joints are not being reported, or not as finite numbers, or ""."""
        self.latest()
        if self.invalid_reading:
            return self.invalid_reading
        if silent := [joint for joint in self._arm.joints if self._age(joint) > arm_timeout]:
            return self._describe_silence(*silent)
        if self.finger_age > JOINT_STATE_TIMEOUT and self._gripper_should_report():
            return self._describe_silence(self._finger)
        return ""

    def tracking_problem(self, set_point: Floats | None) -> str:
        """Why the readings are not those of an arm that follows `set_point`, or ""."""
        problem = self.stream_problem(HESITATION_TIMEOUT)
        reading = self._latest
        if problem or reading is None:
            return problem
        error = 0.0
        if set_point is not None:
            error = joint_distance(unwrapped(reading.positions, near=set_point), set_point)
        # Fake hardware at rest repeats its readings too, and so does a coarse encoder as it starts.
        has_had_speed = reading.stamp - self._last_rest > _FROZEN_AFTER
        should_move = error > 2 * self._arm.tolerance or has_had_speed
        if should_move and reading.stamp - self._last_change > _FROZEN_AFTER:
            topic = self._node.resolve_topic_name(self._arm.controllers.joint_states)
            return (
                f"the joint states on {topic} are frozen: they repeat one pose, as a relay's do "
                "after a reflex"
            )
        if error > _MAX_TRACKING_ERROR:
            return "the joints do not follow their controller; is the arm held or stopped?"
        return ""

    def _describe_silence(self, *joints: str) -> str:
        topic = self._node.resolve_topic_name(self._topics[joints[0]])
        return f"no positions of {', '.join(joints)} come on {topic}"

    def _age(self, joint: str) -> float:
        return self._clock() - self._samples[joint].arrival

    def _gripper_should_report(self) -> bool:
        """Whether its silence is a fault. Some, such as an xArm's, report only while they move."""
        last_report = self._samples[self._finger]
        if last_report is not _NEVER_HEARD:
            return last_report.arrival - self._finger_moved.arrival > _LAST_REPORT_OF_A_MOVE
        names = self._arm.controllers
        topic = self._node.resolve_topic_name(names.finger_states)
        # ros2_control broadcasts its joints all the time.
        return bool(names.gripper_controller) or not self._node.count_publishers(topic)

    def _poll(self, topic: str) -> set[str]:
        """Take the newest state of each of the topic's joints. Returns those that had one."""
        wanted = {joint for joint, source in self._topics.items() if source == topic}
        missing = set(wanted)
        for message, arrival in self._subscriptions[topic].take_newest_first():
            stamp = to_seconds(message.header.stamp) or arrival
            velocities = dict(zip(message.name, message.velocity, strict=False))
            for joint, position in zip(message.name, message.position, strict=False):
                if joint in missing:
                    missing.remove(joint)
                    velocity = velocities.get(joint, math.nan)
                    self._record(joint, _JointSample(stamp, position, velocity, arrival))
            if not missing:
                break
        return wanted - missing

    def _record(self, joint: str, sample: _JointSample) -> None:
        # ros2_control gives NaN as the velocity of a joint that does not measure it.
        if math.isnan(sample.velocity) and math.isfinite(sample.position):
            sample = sample._replace(velocity=_estimate_velocity(self._samples[joint], sample))
        try:
            require_finite("position", [joint], [sample.position], self._topics[joint])
            require_finite("velocity", [joint], [sample.velocity], self._topics[joint])
        except ControllerLost as error:
            self._invalid[joint] = str(error)
            return
        self._invalid.pop(joint, None)
        self._samples[joint] = sample
        if joint == self._finger:
            width = self._arm.gripper.width
            movement = abs(width(sample.position) - width(self._finger_moved.position))
            if math.isnan(movement) or movement > FINGER_MOVEMENT:
                self._finger_moved = sample

    def _merge(self) -> None:
        """Make a reading of the joints' newest samples. It is as old as the arm's oldest."""
        samples = [self._samples[joint] for joint in self._arm.joints]
        if any(sample is _NEVER_HEARD for sample in samples):
            return
        stamps, positions, velocities, _ = np.array(samples).T
        stamp, previous = float(stamps.min()), self._latest
        if (
            previous is None
            or stamp < previous.stamp
            or not np.array_equal(positions, previous.positions)
        ):
            self._last_change = stamp
        if stamp < self._last_rest or np.abs(velocities).max() <= AT_REST:
            self._last_rest = stamp
        finger = self._samples[self._finger]
        finger_velocity = finger.velocity if self.finger_age < _FINGERS_STILL_AFTER else 0.0
        self._latest = JointReading(stamp, positions, velocities, finger.position, finger_velocity)


def _estimate_velocity(previous: _JointSample, sample: _JointSample) -> float:
    if previous is _NEVER_HEARD or sample.stamp <= previous.stamp:
        return previous.velocity
    step = math.remainder(sample.position - previous.position, math.tau)  # It may have wrapped.
    return step / (sample.stamp - previous.stamp)
