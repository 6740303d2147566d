"""The arm as pick and place uses it: executes motions, monitors them, and stops at any moment."""

import abc
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace

import numpy as np

from opaque_ros.arm.control.hardware import AT_REST, FLICKER, Hardware, JointReading
from opaque_ros.arm.errors import ControllerLost, Stopped
from opaque_ros.arm.planning.planner import Planner
from opaque_ros.arm.route import Segment
from opaque_ros.arm.time_scaling import restart, starting_from
from opaque_ros.arm.trajectory import Floats, Trajectory, joint_distance, whole_turns
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig

FINGERS_STUCK = "the gripper did not finish its move; is its driver running?"
_NOT_FOLLOWING = "the joints did not go where they were sent; is the controller running?"

_TIMEOUT = 3.0
"""Seconds by which a wait may overrun, on both the hardware's clock and the wall clock."""
_MIN_PROGRESS = 1e-3
"""Radians. A motion is waited for while it gains this much per `_TIMEOUT`, however it is scaled."""
_MAX_PATH_ERROR = 0.3
"""Radians from the planned path at which a motion is given up."""
_AT_END = 2e-5
"""Radians within which the set-point has reached the end of a motion."""
_STATIONARY = 1e-6
"""Radians within which the set-point has not moved."""
_STALL_DURATION = 0.25
"""Seconds for which the set-point may be stationary in mid-motion, on both clocks."""
_SLOWEST_SCALING = 0.25
"""The lowest speed scaling at which a gentle start is not taken for a stall."""
_MAX_FAILED_STARTS = 5
"""Restarts in a row at which the set-point moves and the joints do not."""
_FINGERS_AT_REST = 0.004
"""The rate of change of width below which the fingers count as still, in m/s."""
_CACHED_PLANS = 32


class Arm(abc.ABC):
    """An arm with a gripper. A subclass decides how commands reach the controllers.

    One thread calls the methods that plan, move and measure. They block, and raise an `ArmError`.
    Any other thread may interrupt it, in two ways:

    - `stop` brakes, and ends the job.
    - `hesitate` brakes too, but after `proceed` the arm gently finishes the same path.
    """

    def __init__(self, rig: Rig, hardware: Hardware, planner: Planner) -> None:
        self.planner = planner
        self.while_planning: Callable[[], AbstractContextManager[None]] = nullcontext
        """The context in which each plan is made. The arm is then at rest."""
        self._model, self._gripper = rig.arm, rig.arm.gripper
        self._hardware = hardware
        self._min_progress = max(_MIN_PROGRESS, FLICKER * rig.arm.servos.encoder_step)
        self._plans: dict[tuple[str, bytes], list[Trajectory]] = {}
        self._lock = threading.Lock()
        """Held both to brake and to send a motion, so that no motion can follow a brake."""
        self._stopped = False
        self._may_start_until = math.inf
        self._hesitated = False
        """Whether it has hesitated since its latest motion started."""
        self._moving = False
        """Whether a motion was sent, and has neither ended nor been braked."""
        self._set_point_travel = 0.0
        """Radians from the latest motion's start to its set-point, at the last reading."""
        self._stationary_for = 0.0
        """Seconds for which that set-point had then been stationary, short of the motion's end."""
        self._centre = np.array(rig.arm.posture)
        """The middle of the latest motion. Continuous joints are read within π of it."""

    # Measuring and planning

    def tool_pose(self) -> Pose:
        """Where the tool is, once the arm is at rest."""
        angles = self.planner.start_angles(self._wait_for_rest().positions)
        return self.planner.kinematics.tool_pose(angles)

    def finger_width(self) -> float:
        """The gap between the fingers in metres, once they are at rest. NaN if never reported."""
        reading = self._wait(self._fingers_at_rest, "the fingers do not come to rest")
        return self._gripper.width(reading.finger)

    def plan_motions(
        self, groups: Sequence[Sequence[Segment]], *, from_home: bool = False
    ) -> list[Trajectory]:
        """A motion for each group of segments, from where the arm is. Recent plans are cached."""
        start = self.planner.start_angles(None if from_home else self._wait_for_rest().positions)
        key = (repr(groups), start.tobytes())
        if key not in self._plans:
            if len(self._plans) > _CACHED_PLANS:
                oldest = next(iter(self._plans))
                del self._plans[oldest]
            with self.while_planning():
                self._plans[key] = self.planner.plan_motions(groups, start)
        return self._plans[key]

    # Moving

    def execute(self, motion: Trajectory) -> None:
        """Follow `motion` to its end, starting again after each hesitation."""
        self._centre = (motion.positions.min(axis=0) + motion.positions.max(axis=0)) / 2
        self._wait_out_hesitation()
        remaining = restart(motion, 0.0) if self._hesitated else motion
        failed_starts = 0
        while not self._follow(remaining):
            self._wait_out_hesitation()
            progress, error = motion.locate(self._wait_for_rest().positions)
            if error > 2 * self._model.tolerance:
                raise ControllerLost("the arm came to rest off its planned path; was it moved?")
            previous_start = remaining.positions[0]
            remaining = restart(motion, progress)
            # On a busy machine a start may be braked before even its set-point has moved. That says
            # nothing about the joints, so it is not counted.
            if joint_distance(previous_start, remaining.positions[0]) > self._min_progress:
                failed_starts = 0
            elif self._set_point_travel > self._model.tolerance:
                failed_starts += 1
            if failed_starts == _MAX_FAILED_STARTS:
                raise ControllerLost(_NOT_FOLLOWING)

    @abc.abstractmethod
    def grasp(self, width: float) -> None:
        """Close the fingers on a block of this width, in metres."""

    @abc.abstractmethod
    def release(self) -> None:
        """Open the fingers."""

    # Interrupting, from any thread

    def stop(self) -> None:
        """Brake now, and keep hold of any block. Every motion raises `Stopped` until `rearm`."""
        with self._lock:
            self._stopped, self._moving = True, False
            self._hardware.brake()

    def rearm(self) -> None:
        """Allow motion again after `stop`."""
        self._stopped = self._hesitated = False

    def hesitate(self) -> None:
        """Brake now, and start nothing until `proceed`."""
        with self._lock:
            self._may_start_until, self._hesitated = -math.inf, True
            if self._moving:
                self._moving = False
                self._hardware.brake()

    def proceed(self, seconds: float = math.inf) -> None:
        """Let motions start during the next `seconds`.

        The permission expires, so a process that was frozen starts nothing until it is renewed.
        """
        self._may_start_until = time.monotonic() + seconds

    @property
    def stalled(self) -> bool:
        """Whether the controller has paused a motion, as at a speed scaling of 0. It may go on."""
        return self._moving and self._stationary_for > _STALL_DURATION

    # For subclasses

    @abc.abstractmethod
    def _start(self, motion: Trajectory) -> Callable[[], bool]:
        """Send a motion. The function returned says whether the controller is done with it."""

    @contextmanager
    def _permission_to_send(self) -> Iterator[None]:
        """Wait out any hesitation, and hold off `stop` and `hesitate` while a command is sent."""
        while True:
            self._wait_out_hesitation()
            with self._lock:
                self._raise_if_stopped()
                if not self._hesitating:
                    yield
                    return

    def _fingers_at_rest(self, reading: JointReading) -> bool:
        speed = self._gripper.width_speed(reading.finger, reading.finger_velocity)
        return speed < _FINGERS_AT_REST

    def _wait(
        self,
        done: Callable[[JointReading], bool],
        failure: str,
        expected_seconds: float = 0.0,
        while_progressing: bool = False,
    ) -> JointReading:
        """Return the first reading that is `done`, or raise `ControllerLost(failure)` on timeout.

        It must be overdue on both the hardware's clock and the wall clock, because messages take
        real time even in a fast simulation. Time spent hesitating does not count.

        Args:
            while_progressing: wait for as long as the joints make progress, since a pendant's speed
                slider can slow the controller.
        """
        reading = checkpoint = self._unwrap(self._hardware.read())
        due, wall_due = reading.stamp + expected_seconds, time.monotonic()
        while True:
            self._raise_if_stopped()
            if done(reading):
                return reading
            progressed = (
                while_progressing
                and joint_distance(reading.positions, checkpoint.positions) > self._min_progress
            )
            if reading.stamp <= due or progressed or self._hesitating:
                due, wall_due = max(due, reading.stamp), time.monotonic()
                checkpoint = reading
            if min(reading.stamp - due, time.monotonic() - wall_due) > _TIMEOUT:
                raise ControllerLost(failure)
            reading = self._unwrap(self._hardware.read())

    # Joints that turn without limit. A driver may wrap them to ±π, or count their every turn.

    def _unwrap(self, reading: JointReading) -> JointReading:
        """The reading, in the turn in which motions are planned."""
        if not self.planner.kinematics.continuous.any():
            return reading

        def planned(angles: Floats) -> Floats:
            return angles + self._turns(self._centre - angles)

        reference = None if reading.reference is None else planned(reading.reference)
        return replace(reading, positions=planned(reading.positions), reference=reference)

    def _in_controllers_turn(self, motion: Trajectory, reading: JointReading) -> Trajectory:
        """`motion`, moved by whole turns so that the controller's output does not jump."""
        set_point = reading.positions if reading.reference is None else reading.reference
        turns = self._turns(set_point - motion.positions[0])
        return replace(motion, positions=motion.positions + turns)

    def _turns(self, angles: Floats) -> Floats:
        return np.where(self.planner.kinematics.continuous, whole_turns(angles), 0.0)

    # Following one motion

    def _follow(self, plan: Trajectory) -> bool:
        """Send `plan` and monitor it. Returns True at its end, or False if the arm hesitated."""
        as_reported = self._hardware.read()
        start = self._unwrap(as_reported)
        # The controller would go to the plan's start along a path that nothing has checked.
        if joint_distance(start.positions, plan.positions[0]) > 2 * self._model.tolerance:
            raise ControllerLost("the arm is not where its plan starts; was it moved?")
        motion = self._in_controllers_turn(starting_from(plan, start.positions), as_reported)
        with self._lock:
            self._raise_if_stopped()
            self._set_point_travel = self._stationary_for = 0.0
            if self._hesitating:
                return False
            controller_done = self._start(motion)
            self._moving, self._hesitated = True, False
        self._monitor(plan, start, controller_done)
        with self._lock:
            self._raise_if_stopped()
            completed, self._moving = self._moving, False
        return completed

    def _monitor(
        self, plan: Trajectory, start: JointReading, controller_done: Callable[[], bool]
    ) -> None:
        """Wait until the motion ends or is braked, and track its set-point for `stalled`."""
        moved_to, moved_at, wall_moved_at = start.positions, start.stamp, time.monotonic()
        under_way_at = start.stamp + _still_at_first(plan) / _SLOWEST_SCALING

        def is_over(reading: JointReading) -> bool:
            nonlocal moved_to, moved_at, wall_moved_at
            if not self._moving:
                return True
            if reading.reference is not None:
                self._set_point_travel = joint_distance(reading.reference, start.positions)
                moved = joint_distance(reading.reference, moved_to) > _STATIONARY
                if moved or joint_distance(reading.reference, plan.positions[-1]) < _AT_END:
                    moved_to = reading.reference
                    moved_at, wall_moved_at = reading.stamp, time.monotonic()
                self._stationary_for = min(
                    reading.stamp - max(moved_at, under_way_at), time.monotonic() - wall_moved_at
                )
            path_error = np.abs(plan.positions - reading.positions).max(axis=1).min()
            if path_error > _MAX_PATH_ERROR:
                raise ControllerLost("the arm left its planned path")
            return controller_done() and self._arrived(reading, plan, start.stamp + plan.duration)

        self._wait(is_over, _NOT_FOLLOWING, while_progressing=True)

    def _arrived(self, reading: JointReading, plan: Trajectory, due: float) -> bool:
        goal = plan.positions[-1]
        # Under speed scaling, slow joints near the goal prove nothing. So the set-point decides.
        if reading.reference is None:
            played_out = reading.stamp >= due
        else:
            played_out = joint_distance(reading.reference, goal) < _AT_END
        at_goal = joint_distance(reading.positions, goal) < self._model.tolerance
        return played_out and at_goal and _at_rest(reading)

    def _wait_for_rest(self) -> JointReading:
        return self._wait(_at_rest, "the arm does not come to rest")

    @property
    def _hesitating(self) -> bool:
        return time.monotonic() > self._may_start_until

    def _wait_out_hesitation(self) -> None:
        while self._hesitating:
            self._raise_if_stopped()
            self._hardware.read()

    def _raise_if_stopped(self) -> None:
        if self._stopped:
            raise Stopped("the arm was stopped")


def _still_at_first(plan: Trajectory) -> float:
    """Seconds for which a plan stays at its start. A gentle start from rest takes a while."""
    has_left = np.abs(plan.positions - plan.positions[0]).max(axis=1) > _STATIONARY
    return float(plan.times[max(int(has_left.argmax()) - 1, 0)])


def _at_rest(reading: JointReading) -> bool:
    return bool(np.abs(reading.velocities).max() < AT_REST)
