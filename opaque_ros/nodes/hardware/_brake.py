"""Stops the arm, and sees that it has stopped. The arm node and the trial node each have one, and tell each other."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from action_msgs.srv import CancelGoal
from rclpy.duration import Duration
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from opaque_ros.arm._stopping import ON_PATH, is_stop, smooth_stop
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import InputError
from opaque_ros.nodes.hardware._reports import Reports
from opaque_ros.nodes.shell._polling import Polled
from opaque_ros.nodes.shell.conversions import read_trajectory, trajectory_message
from opaque_ros.nodes.shell.node import LATCHED
from opaque_ros.rig import ArmModel

ARM_MOTION, TRIAL_MOTION = "arm/motion", "trial/motion"
"""The latest trajectory that each of the two nodes has given the controller."""
_TRANSIT = 0.010
"""Seconds allowed for a brake to be worked out and reach the controller. Until then it only follows the motion."""
_ATTEMPTS = 3
_TOO_OLD = 0.5
"""Seconds after which the controller's last report is no ground for a brake."""
_OVERRUN = 0.06
"""Seconds after its brake's end at which a set-point that still moves has not taken it."""
_WATCHED = 1.0
"""Seconds for which a stop is watched."""


class Brake:
    """Any thread may call any method, and none waits for a message. `says` and `hears` are the two motion topics.

    Attributes:
        commands: the publisher to the controller's trajectory topic.
        on_foreign_stop: called by `watch` once the other node has braked.
    """

    def __init__(self, node: Node, arm: ArmModel, says: str, hears: str) -> None:
        self.reports = Reports(node, arm)
        self.commands = node.create_publisher(JointTrajectory, arm.controllers.topic, 10)
        self.on_foreign_stop: Callable[[], None] = lambda: None
        self._arm = arm
        self._cancel = node.create_client(CancelGoal, f"{arm.controllers.action}/_action/cancel_goal")
        self._say = node.create_publisher(JointTrajectory, says, LATCHED).publish
        self._other = Polled(node, JointTrajectory, hears, LATCHED)
        self._motion: Trajectory | None = None
        self._watched_until = -np.inf
        self._foreign_stop = False
        self._lock = threading.RLock()

    def announce(self, motion: Trajectory) -> JointTrajectory:
        """Make `motion` the one to brake along, and return it as the controller should have it."""
        message = trajectory_message(motion)
        with self._lock:
            self._hear_other()
            self._adopt(motion)
            self._say(message)
        if len(message.points) > 1 and not motion.stamp and motion.times[0] == 0:
            del message.points[0]  # It would be obeyed as a step. The controller starts from its own measurement.
        return message

    def apply(self) -> None:
        """Brake along the path. Where that cannot be trusted, hold. A second brake on top of a first would jerk."""
        with self._lock:
            self._hear_other()
            if self._watching or self._nothing_to_stop() or self._on_brake():
                return
            brake = self._smooth()
            self._hear_other()
            if self._watching:
                return
            if brake:
                self._send(brake)
            else:
                self.hold()

    def hold(self) -> None:
        """Stop dead, where the controller measures the joints to be. Cancelling the gripper would drop its block."""
        with self._lock:
            self._send(Trajectory.holding(self._arm.joints, np.array(self._arm.posture)))
            if self._cancel.service_is_ready():
                self._cancel.call_async(CancelGoal.Request())  # A zero id and stamp mean every goal.

    def watch(self) -> None:
        """Call this every `REFLEX` seconds. It holds an arm whose controller has not taken its brake."""
        with self._lock:
            self._hear_other()
            self.reports.latest()  # A brake needs an earlier report, to tell the speed by.
            if self._watching and self._motion and self._motion.stamp and not self._on_brake():
                self.hold()
            foreign, self._foreign_stop = self._foreign_stop, False
        if foreign:
            self.on_foreign_stop()

    @property
    def reachable(self) -> bool:
        return bool(self.commands.get_subscription_count())

    @property
    def answering(self) -> bool:
        return self.reports.age() < _TOO_OLD

    @property
    def still(self) -> bool:
        """Whether the controller says that the arm is at rest."""
        return self.answering and self.reports.at_rest()

    @property
    def busy(self) -> bool:
        """Whether a stop has yet to be seen through."""
        return self._watching and not self.still

    def flush(self) -> None:
        """Wait briefly until the controller has what was sent."""
        self.commands.wait_for_all_acked(Duration(seconds=0.5))

    @property
    def _watching(self) -> bool:
        return time.monotonic() < self._watched_until

    def _nothing_to_stop(self) -> bool:
        motion, report = self._motion, self.reports.latest()
        if report is None or not self.still:
            return False
        return (
            motion is None or is_stop(motion) or bool(np.abs(report.reference - motion.positions[-1]).max() < ON_PATH)
        )

    def _on_brake(self) -> bool:
        """Whether the latest trajectory is a brake, and the controller may yet be stopping by it.

        It may have the other node's instead, sent at the same moment, so only going on after this one's end counts.
        """
        brake, report = self._motion, self.reports.latest()
        if brake is None or not brake.stamp or report is None or not self.answering:
            return False
        if report.stamp <= brake.stamp + brake.duration + _OVERRUN:
            return True
        return self.reports.standing() or brake.locate(report.reference)[1] <= ON_PATH

    def _smooth(self) -> Trajectory | None:
        """A brake that this process was held up over would be late, so it is worked out again."""
        for _ in range(_ATTEMPTS):
            pair, age = self.reports.pair(), self.reports.since_last_look()
            if pair is None or age > _TOO_OLD or self._motion is None or is_stop(self._motion):
                return None
            began = time.monotonic()
            brake = smooth_stop(self._arm, self._motion, *pair, lead=self.reports.pace * (age + _TRANSIT))
            if time.monotonic() - began < _TRANSIT / 2:
                break
        return brake

    def _send(self, stop: Trajectory) -> None:
        message = trajectory_message(stop)
        self.commands.publish(message)
        self._say(message)
        self._adopt(stop)

    def _adopt(self, motion: Trajectory) -> None:
        self._motion = motion
        self._watched_until = time.monotonic() + _WATCHED if is_stop(motion) else -np.inf

    def _hear_other(self) -> None:
        for message, _ in self._other.take():
            with suppress(InputError):
                motion = read_trajectory(message)
                if motion.joints == self._arm.joints:
                    self._adopt(motion)
                    self._foreign_stop = is_stop(motion)
