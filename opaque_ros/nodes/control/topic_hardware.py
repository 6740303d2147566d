"""The arm's ros2_control controllers, commanded through their topics."""

import time
from collections.abc import Callable
from dataclasses import replace

from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from opaque_ros.arm.control.braking import Brake
from opaque_ros.arm.control.hardware import JointReading
from opaque_ros.arm.errors import ControllerLost
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.nodes.common.trajectories import trajectory_message
from opaque_ros.nodes.common.watchdog import HESITATION_TIMEOUT, Watchdog
from opaque_ros.nodes.control.controller_link import ARM_MOTION, TRIAL_MOTION, RosControllerLink
from opaque_ros.nodes.control.controller_manager import ControllerStates
from opaque_ros.nodes.control.joint_states import JOINT_STATE_TIMEOUT, JointStateMonitor
from opaque_ros.rig.arm_file import ArmModel

GRIPPER_TRAJECTORY = "gripper_trajectory"

_POLL_PERIOD = 0.008  # s
_POLLS_PER_READ = 6
"""Few, because the caller of `read` must notice a stop even when no reading comes."""


class TopicHardware:
    """`Hardware` over ROS topics. `clock` times the silence after which `read` gives up.

    The methods that look for a problem return a clause that describes it, or "".
    """

    def __init__(
        self, node: Node, arm: ArmModel, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.link = RosControllerLink(node, arm, ours=ARM_MOTION, theirs=TRIAL_MOTION)
        self.arm_brake = Brake(arm, self.link)
        self.controller_states = ControllerStates(node, arm)
        self._node = node
        self._arm = arm
        self._joint_states = JointStateMonitor(node, arm)
        self._gripper = node.create_publisher(JointTrajectory, GRIPPER_TRAJECTORY, 10)
        self._last_read: JointReading | None = None
        self._read_watchdog = Watchdog(JOINT_STATE_TIMEOUT, clock)

    @property
    def latest(self) -> JointReading | None:
        """The newest reading, without waiting."""
        return self._joint_states.latest()

    @property
    def braking(self) -> bool:
        """Whether a stop is still under way."""
        return self.arm_brake.busy

    @property
    def at_rest(self) -> bool:
        return self.arm_brake.still

    def read(self) -> JointReading:
        for _ in range(_POLLS_PER_READ):
            time.sleep(_POLL_PERIOD)
            reading = self.latest
            if reading is not self._last_read:
                self._last_read = reading
                self._read_watchdog.feed()
                break
        if invalid := self._joint_states.invalid_reading:
            raise ControllerLost(invalid)
        if reading is None or self._read_watchdog.expired():
            raise ControllerLost(
                self._joint_states.stream_problem()
                or f"no joint states have come for {JOINT_STATE_TIMEOUT:g} s"
            )
        report = self.arm_brake.latest_report()
        return replace(reading, reference=report.reference if report else None)

    def send(self, trajectory: Trajectory) -> None:
        if trajectory.joints == self._arm.joints:
            self.arm_brake.expect(trajectory)
            self.link.send(trajectory)
        else:
            self._joint_states.expect_finger_move()
            self._gripper.publish(trajectory_message(trajectory))

    def brake(self) -> None:
        self.arm_brake.apply()

    def problem(self) -> str:
        """The first problem of any kind, with a full stop."""
        problem = (
            self._joint_states.stream_problem()
            or self.missing_controller()
            or self.controller_states.problem()
            or self.tracking_problem()
        )
        return _punctuated(problem) if problem else ""

    def missing_controller(self) -> str:
        """Which controller cannot be reached."""
        if not self.link.reachable:
            return f"no controller listens on {self.link.commands.topic_name}"
        return self._missing_gripper()

    def tracking_problem(self) -> str:
        """Why the arm may not be following its commands. A busy machine can cause one briefly."""
        report = self.arm_brake.latest_report()
        if self.link.invalid_report:
            return self.link.invalid_report
        if self.arm_brake.report_age() > HESITATION_TIMEOUT:
            return (
                f"{self._arm.controllers.arm} reports nothing, so it is not active; a reflex or a "
                "protective stop does that"
            )
        return self._joint_states.tracking_problem(report.reference if report else None)

    def _missing_gripper(self) -> str:
        if self._gripper.get_subscription_count():
            return ""
        return (
            "the embedded planner cannot reach this gripper: nothing listens on "
            f"{self._gripper.topic_name}, which only the simulator does. Use the MoveIt planner"
        )


def as_sentence(clause: str) -> str:
    """Capitalise and punctuate a clause. A ROS name at its start keeps its spelling."""
    sentence = _punctuated(clause)
    starts_with_ros_name = "_" in clause.split()[0]
    return sentence if starts_with_ros_name else sentence[0].upper() + sentence[1:]


def _punctuated(clause: str) -> str:
    return clause if clause.endswith("?") else f"{clause}."
