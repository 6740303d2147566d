"""The topics of the arm's `joint_trajectory_controller`, as a `Brake` needs them."""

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
from opaque_ros.nodes.common.clocks import RealTimeFactor, header_at, to_seconds
from opaque_ros.nodes.common.polling import PolledSubscription, best_effort
from opaque_ros.nodes.common.realtime import has_realtime_priority
from opaque_ros.nodes.common.trajectories import in_joint_order, read_trajectory, trajectory_message
from opaque_ros.nodes.control.latency import LatencyEstimator
from opaque_ros.rig.arm_file import ArmModel

HAS_CONTROL_MSGS = importlib.util.find_spec("control_msgs") is not None
"""True wherever ros2_control is installed. PyPI's ROS lacks it, and runs only the simulator."""
ARM_MOTION, TRIAL_MOTION = "arm/motion", "trial/motion"
"""The topics on which the arm node and the trial node announce what they gave the controller."""
_ANNOUNCEMENT_QOS = QoSProfile(depth=4, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Deep enough for a motion and the stops that follow it."""
_MAX_SYSTEM_CLOCK_OFFSET = 3600.0
"""Seconds from the system's clock beyond which a timestamp must be simulated time."""
_FLUSH_TIMEOUT = 0.5  # s


class RosControllerLink:
    """A `ControllerLink` over ROS topics. It has no lock: its `Brake` keeps threads apart.

    Args:
        ours: the topic on which this node announces its trajectories.
        theirs: the topic on which the other node that can brake announces its own.

    Attributes:
        commands: the publisher to the controller's trajectory topic.
        invalid_report: which value in the controller's last report was not finite, or "".
    """

    def __init__(self, node: Node, arm: ArmModel, ours: str, theirs: str) -> None:
        self.commands = node.create_publisher(JointTrajectory, arm.controllers.topic, 10)
        self.invalid_report = ""
        self.latency_estimator = LatencyEstimator()
        self._arm = arm
        self._reports = PolledSubscription(node, *report_topic(arm), best_effort(1))
        self._real_time_factor = RealTimeFactor()
        self._cancel = node.create_client(
            CancelGoal, f"{arm.controllers.action}/_action/cancel_goal"
        )
        self._ours = node.create_publisher(JointTrajectory, ours, _ANNOUNCEMENT_QOS)
        self._theirs = PolledSubscription(node, JointTrajectory, theirs, _ANNOUNCEMENT_QOS)

    @property
    def latency(self) -> float:
        return self.latency_estimator.latency(has_realtime_priority())

    @property
    def pace(self) -> float:
        return self._real_time_factor.value

    @property
    def reachable(self) -> bool:
        """Whether a controller subscribes to the commands."""
        return bool(self.commands.get_subscription_count())

    def take_reports(self) -> list[ControllerReport]:
        reports = []
        for message, arrival in self._reports.take():
            try:
                report = read_report(self._arm, message)
            except ControllerLost as error:
                self.invalid_report = str(error)
                continue
            self.invalid_report = ""
            # Simulated time waits for a stalled simulator, so its reports are never late.
            simulated = abs(time.time() - report.stamp) > _MAX_SYSTEM_CLOCK_OFFSET
            made = arrival if simulated else self.latency_estimator.add(report.stamp, arrival)
            self._real_time_factor.update(report.stamp, made)
            reports.append(replace(report, made=made))
        self.latency_estimator.sample(time.monotonic())
        return reports

    def take_announcements(self) -> list[Trajectory]:
        announced = []
        for message, _ in self._theirs.take():
            with suppress(InputError):
                announced.append(read_trajectory(message))
        return [trajectory for trajectory in announced if trajectory.joints == self._arm.joints]

    def announce(self, trajectory: Trajectory) -> None:
        self._ours.publish(trajectory_message(trajectory))

    def send(self, trajectory: Trajectory) -> None:
        self.commands.publish(command_message(trajectory))

    def cancel_goals(self) -> None:
        """Cancel the arm's goals, but not the gripper's: it would drop its block."""
        if self._cancel.service_is_ready():
            self._cancel.call_async(CancelGoal.Request())  # A zero id and stamp mean every goal.

    def flush(self) -> None:
        """Wait briefly until the controller has acknowledged what was sent."""
        self.commands.wait_for_all_acked(Duration(seconds=_FLUSH_TIMEOUT))


def command_message(trajectory: Trajectory) -> JointTrajectory:
    """A trajectory as a command to the controller."""
    message = trajectory_message(trajectory)
    if len(message.points) > 1 and not trajectory.stamp and trajectory.times[0] == 0:
        # A point at time 0 is obeyed as a step. Without it the controller starts where it is.
        del message.points[0]
    return message


def report_topic(arm: ArmModel) -> tuple[Any, str]:
    """The message type and the topic of the controller's reports.

    Without `control_msgs`, a report is a trajectory of three points: reference, feedback, output.
    """
    if not HAS_CONTROL_MSGS:
        return JointTrajectory, f"{arm.controllers.arm}/set_point"
    from control_msgs.msg import JointTrajectoryControllerState

    return JointTrajectoryControllerState, arm.controllers.state


def report_message(arm: ArmModel, report: ControllerReport) -> Any:
    """A report as the message that `report_topic` carries."""
    message_type, _ = report_topic(arm)
    message = message_type(joint_names=list(arm.joints))
    message.header = header_at(report.stamp, arm.base_frame)
    reference = JointTrajectoryPoint(positions=report.reference.tolist())
    feedback = JointTrajectoryPoint(
        positions=report.measured.tolist(), velocities=report.velocities.tolist()
    )
    output = JointTrajectoryPoint(positions=report.output.tolist())
    if HAS_CONTROL_MSGS:
        message.reference, message.feedback, message.output = reference, feedback, output
    else:
        message.points = [reference, feedback, output]
    return message


def read_report(arm: ArmModel, message: Any) -> ControllerReport:
    """The report in a message from `report_topic`.

    Raises:
        ControllerLost: if a joint's set-point or position is missing or not finite.
    """
    if HAS_CONTROL_MSGS:
        reference, feedback, output = message.reference, message.feedback, message.output
    else:
        reference, feedback, output = message.points
    set_point = in_joint_order(arm.joints, message.joint_names, reference.positions)
    measured = in_joint_order(arm.joints, message.joint_names, feedback.positions)
    commanded = in_joint_order(arm.joints, message.joint_names, output.positions)
    require_finite("set-point", arm.joints, set_point, arm.controllers.arm)
    require_finite("position", arm.joints, measured, arm.controllers.arm)
    if not np.isfinite(commanded).all():  # A controller that commands torque outputs no position.
        commanded = set_point
    velocities = np.nan_to_num(in_joint_order(arm.joints, message.joint_names, feedback.velocities))
    stamp = to_seconds(message.header.stamp)
    return ControllerReport(stamp, set_point, measured, velocities, commanded)
