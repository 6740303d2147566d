"""The arm's ros2_control controllers, through their topics."""

import time
from collections.abc import Callable
from dataclasses import replace

from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from opaque_ros.arm.control.braking import Brake
from opaque_ros.arm.control.hardware import JointReading
from opaque_ros.arm.errors import ControllerLost
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.nodes.common.conversions import trajectory_message
from opaque_ros.nodes.common.watchdog import HESITATION_TIMEOUT, Watchdog
from opaque_ros.nodes.control.controller_link import ARM_MOTION, TRIAL_MOTION, RosControllerLink
from opaque_ros.nodes.control.controller_manager import ControllerStates
from opaque_ros.nodes.control.joint_states import SILENCE, JointStateMonitor
from opaque_ros.rig.arm_file import ArmModel

GRIPPER_TRAJECTORY = "gripper_trajectory"

SETTLING = 0.15
"""Seconds in which a stop takes effect."""
_POLL = 0.008
_POLLS = 6
"""In one `read`. Its caller must get to see a stop, even when no reading comes."""


class TopicHardware:
    """`Hardware` for the embedded arm. `clock` times the silence after which `read` gives up."""

    def __init__(
        self, node: Node, arm: ArmModel, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.link = RosControllerLink(node, arm, says=ARM_MOTION, hears=TRIAL_MOTION)
        self.stops = Brake(arm, self.link)
        self.activity = ControllerStates(node, arm)
        self._node, self._model = node, arm
        self._readings = JointStateMonitor(node, arm)
        self._gripper = node.create_publisher(JointTrajectory, GRIPPER_TRAJECTORY, 10)
        self._returned: JointReading | None = None
        self._stream = Watchdog(SILENCE, clock)

    @property
    def latest(self) -> JointReading | None:
        """The last reading, without waiting."""
        return self._readings.latest()

    @property
    def fault(self) -> str:
        """Which joint's last reading was not finite, or nothing."""
        return self._readings.fault

    def silence(self) -> str:
        """Which joints are not being reported, or not as finite numbers; or nothing."""
        return self._readings.silence()

    def absence(self) -> str:
        """Which controller cannot be reached, or nothing."""
        if not self.link.reachable:
            return f"no controller listens on {self.link.commands.topic_name}"
        return self._gripper_absence()

    def doubt(self) -> str:
        """Why the arm may not be doing what it was told, or nothing.

        A busy machine can cause that for a moment.
        """
        report = self.stops.latest_report()
        if self.link.fault:
            return self.link.fault
        if self.stops.report_age() > HESITATION_TIMEOUT:
            name = self._model.controllers.arm
            return (
                f"{name} reports nothing, so it is not active; a reflex or a protective stop does "
                "that"
            )
        return self._readings.doubt(report.reference if report else None)

    def trouble(self) -> str:
        trouble = self.silence() or self.absence() or self.activity.trouble() or self.doubt()
        return trouble and trouble + "." * (not trouble.endswith("?"))

    def read(self) -> JointReading:
        for _ in range(_POLLS):
            time.sleep(_POLL)
            if (joints := self.latest) is not self._returned:
                self._returned = joints
                self._stream.heard()
                break
        if self.fault:
            raise ControllerLost(self.fault)
        if joints is None or self._stream.lapsed:
            raise ControllerLost(self.silence() or f"no joint states have come for {SILENCE:g} s")
        report = self.stops.latest_report()
        return replace(joints, reference=report.reference if report else None)

    def send(self, trajectory: Trajectory) -> None:
        if trajectory.joints == self._model.joints:
            self.stops.expect(trajectory)
            self.link.send(trajectory)
        else:
            self._gripper.publish(trajectory_message(trajectory))

    def brake(self) -> None:
        self.stops.apply()

    @property
    def braking(self) -> bool:
        """Whether a stop has yet to be seen through."""
        return self.stops.busy

    @property
    def at_rest(self) -> bool:
        return self.stops.still

    def _gripper_absence(self) -> str:
        if self._gripper.get_subscription_count():
            return ""
        return (
            "the embedded planner cannot reach this gripper: nothing listens on "
            f"{self._gripper.topic_name}, which only the simulator does. Use the MoveIt planner"
        )
