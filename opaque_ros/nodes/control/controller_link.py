"""The topics of the arm's joint_trajectory_controller, and those on which two nodes tell what they
gave it.
"""

import importlib.util
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from action_msgs.srv import CancelGoal
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from opaque_ros.arm.control.controller_state import ControllerReport
from opaque_ros.arm.errors import ControllerLost, require_finite
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import InputError
from opaque_ros.nodes.common.clocks import RealTimeFactor
from opaque_ros.nodes.common.conversions import (
    in_joint_order,
    read_trajectory,
    time_message,
    to_seconds,
    trajectory_message,
)
from opaque_ros.nodes.common.polling import PolledSubscription
from opaque_ros.nodes.common.realtime import has_realtime_priority
from opaque_ros.nodes.control.latency import ReportDelays
from opaque_ros.rig.arm_file import ArmModel

HAS_ACTIONS = importlib.util.find_spec("control_msgs") is not None
"""Every ros2_control installation has them.

PyPI's ROS has none, and only the simulator runs there.
"""
ARM_MOTION, TRIAL_MOTION = "arm/motion", "trial/motion"
"""The latest trajectories that each of the two nodes has given the controller."""
_ANNOUNCEMENTS = QoSProfile(depth=4, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Deep enough for a motion and the stops that follow it."""
_WALL_CLOCK = 3600.0
"""Seconds from this machine's clock within which a timestamp is not simulated time."""


class RosControllerLink:
    """A `ControllerLink`.

    `says` and `hears` are this node's and the other's topic. Its `Brake` keeps threads apart.

    Attributes:
        commands: the publisher to the controller's trajectory topic.
        fault: which of the controller's values is not a number, or nothing.
    """

    def __init__(self, node: Node, arm: ArmModel, says: str, hears: str) -> None:
        self.commands = node.create_publisher(JointTrajectory, arm.controllers.topic, 10)
        self.fault = ""
        self.delays = ReportDelays()
        self._arm = arm
        self._reports = PolledSubscription(node, *report_topic(arm))
        self._pace = RealTimeFactor()
        self._cancel = node.create_client(
            CancelGoal, f"{arm.controllers.action}/_action/cancel_goal"
        )
        self._own = node.create_publisher(JointTrajectory, says, _ANNOUNCEMENTS)
        self._other = PolledSubscription(node, JointTrajectory, hears, _ANNOUNCEMENTS)

    @property
    def latency(self) -> float:
        return self.delays.latency(has_realtime_priority())

    @property
    def pace(self) -> float:
        return self._pace.value

    @property
    def reachable(self) -> bool:
        return bool(self.commands.get_subscription_count())

    def take_reports(self) -> list[ControllerReport]:
        reports = []
        for message, received in self._reports.take():
            try:
                report, self.fault = read_report(self._arm, message), ""
            except ControllerLost as error:
                self.fault = str(error)
                continue
            # Simulated time waits for a simulator that is held up, so its reports are never late.
            simulated = abs(time.time() - report.stamp) > _WALL_CLOCK
            made = received if simulated else self.delays.made(report.stamp, received)
            self._pace.note(report.stamp, made)
            reports.append(replace(report, made=made))
        self.delays.sample(time.monotonic())
        return reports

    def take_announcements(self) -> list[Trajectory]:
        announced = []
        for message, _ in self._other.take():
            with suppress(InputError):
                announced.append(read_trajectory(message))
        return [trajectory for trajectory in announced if trajectory.joints == self._arm.joints]

    def announce(self, trajectory: Trajectory) -> None:
        self._own.publish(trajectory_message(trajectory))

    def send(self, trajectory: Trajectory) -> None:
        self.commands.publish(command_message(trajectory))

    def cancel_goals(self) -> None:
        """Only the arm's. Cancelling the gripper's would drop its block."""
        if self._cancel.service_is_ready():
            self._cancel.call_async(CancelGoal.Request())  # A zero id and stamp mean every goal.

    def flush(self) -> None:
        """Wait briefly until the controller has what was sent."""
        self.commands.wait_for_all_acked(Duration(seconds=0.5))


def command_message(trajectory: Trajectory) -> JointTrajectory:
    """`trajectory` as the controller should have it."""
    message = trajectory_message(trajectory)
    if len(message.points) > 1 and not trajectory.stamp and trajectory.times[0] == 0:
        del message.points[
            0
        ]  # It would be obeyed as a step. The controller starts from its own measurement.
    return message


def report_topic(arm: ArmModel) -> tuple[Any, str]:
    """The reports' message type and name.

    Without `control_msgs` they are a trajectory's three points.
    """
    if not HAS_ACTIONS:
        return JointTrajectory, f"{arm.controllers.arm}/set_point"
    from control_msgs.msg import JointTrajectoryControllerState

    return JointTrajectoryControllerState, arm.controllers.state


def report_message(arm: ArmModel, report: ControllerReport) -> Any:
    points = {
        "reference": JointTrajectoryPoint(positions=report.reference.tolist()),
        "feedback": JointTrajectoryPoint(
            positions=report.measured.tolist(), velocities=report.velocities.tolist()
        ),
        "output": JointTrajectoryPoint(positions=report.output.tolist()),
    }
    fields = points if HAS_ACTIONS else {"points": list(points.values())}
    message = report_topic(arm)[0](joint_names=list(arm.joints), **fields)
    message.header.stamp = time_message(report.stamp)
    return message


def read_report(arm: ArmModel, message: Any) -> ControllerReport:
    """Raises `ControllerLost` for a report that lacks a finite set-point or position for any of the
    arm's joints.
    """
    reference, feedback, output = (
        (message.reference, message.feedback, message.output) if HAS_ACTIONS else message.points
    )
    set_point, measured, commanded = (
        in_joint_order(arm.joints, message.joint_names, point.positions)
        for point in (reference, feedback, output)
    )
    require_finite("set-point", arm.joints, set_point, arm.controllers.arm)
    require_finite("position", arm.joints, measured, arm.controllers.arm)
    if not np.isfinite(commanded).all():  # A controller that commands torque puts out no position.
        commanded = set_point
    velocities = np.nan_to_num(in_joint_order(arm.joints, message.joint_names, feedback.velocities))
    return ControllerReport(
        to_seconds(message.header.stamp), set_point, measured, velocities, commanded
    )
