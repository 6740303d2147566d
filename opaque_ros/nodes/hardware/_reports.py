"""What the arm's controller says of itself on every cycle. An inactive one says nothing."""

import importlib.util
import threading
import time
from collections import deque
from typing import Any

import numpy as np
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from opaque_ros.arm._stopping import Report
from opaque_ros.arm.interface import AT_REST
from opaque_ros.nodes.shell._polling import Pace, Polled
from opaque_ros.nodes.shell.conversions import seconds, time_message
from opaque_ros.rig import ArmModel

HAS_ACTIONS = importlib.util.find_spec("control_msgs") is not None
"""Every ros2_control installation has them. PyPI's ROS has none, and only the simulator runs there."""
_BASELINE = 0.015
"""Seconds between two reports from which a speed can be told."""
_STANDING = 1e-7
"""Radians by which a set-point that stands may differ between reports."""
_KEPT = 64


def report_topic(arm: ArmModel) -> tuple[Any, str]:
    """The reports' message type and name. Without `control_msgs` they are a trajectory's two points."""
    if not HAS_ACTIONS:
        return JointTrajectory, f"{arm.controllers.arm}/set_point"
    from control_msgs.msg import JointTrajectoryControllerState

    return JointTrajectoryControllerState, arm.controllers.state


def report_message(arm: ArmModel, report: Report) -> Any:
    reference, feedback = (
        JointTrajectoryPoint(positions=each.tolist()) for each in (report.reference, report.measured)
    )
    points = {"reference": reference, "feedback": feedback} if HAS_ACTIONS else {"points": [reference, feedback]}
    message = report_topic(arm)[0](joint_names=list(arm.joints), **points)
    message.header.stamp = time_message(report.stamp)
    return message


def read_report(arm: ArmModel, message: Any) -> Report | None:
    """None for a report that lacks any of the arm's joints."""
    points = (message.reference, message.feedback, message.output) if HAS_ACTIONS else message.points
    rows = [dict(zip(message.joint_names, point.positions, strict=False)) for point in points]
    values = np.array([[row.get(joint, np.nan) for joint in arm.joints] for row in rows])
    if len(values) < 2 or not np.isfinite(values[:2]).all():
        return None
    # A controller that commands torque has no position to put out.
    output = values[2] if len(values) > 2 and np.isfinite(values[2]).all() else values[0]
    return Report(seconds(message.header.stamp), values[0], values[1], output)


class Reports:
    """Every method looks at the newest report that has reached this process. Any thread may call them."""

    def __init__(self, node: Node, arm: ArmModel) -> None:
        self._arm = arm
        self._topic = Polled(node, *report_topic(arm))
        self._recent: deque[Report] = deque(maxlen=_KEPT)
        self._received, self._pace = -np.inf, Pace()
        self._lock = threading.Lock()

    @property
    def pace(self) -> float:
        return self._pace.value

    def age(self) -> float:
        """Real seconds since the newest came."""
        self._catch_up()
        return self.since_last_look()

    def since_last_look(self) -> float:
        """Real seconds since the report came that was newest at the last call of any other method."""
        return time.monotonic() - self._received

    def latest(self) -> Report | None:
        recent = self._catch_up()
        return recent[-1] if recent else None

    def pair(self) -> tuple[Report, Report] | None:
        """One from a moment ago, and the newest."""
        recent = self._catch_up()
        earlier = [report for report in recent if report.stamp <= recent[-1].stamp - _BASELINE]
        return (earlier[-1], recent[-1]) if earlier else None

    def standing(self) -> bool:
        """Whether the set-point stood."""
        pair = self.pair()
        return pair is not None and bool(np.abs(pair[1].reference - pair[0].reference).max() < _STANDING)

    def at_rest(self) -> bool:
        """Whether the set-point stood, and the joints with it."""
        if (pair := self.pair()) is None:
            return False
        earlier, latest = pair
        speed = np.abs(latest.measured - earlier.measured).max() / (latest.stamp - earlier.stamp)
        return bool(speed < AT_REST) and self.standing()

    def _catch_up(self) -> list[Report]:
        with self._lock:
            for message, received in self._topic.take():
                if (report := read_report(self._arm, message)) is None:
                    continue
                while self._recent and self._recent[-1].stamp >= report.stamp:
                    self._recent.pop()
                self._recent.append(report)
                self._received = received
                self._pace.note(report.stamp, received)
            return list(self._recent)
