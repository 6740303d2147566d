"""What both arms share: watching the joints through a motion, and a stop that nothing can slip
past.
"""

import abc
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from opaque_ros.arm.control.hardware import AT_REST, Hardware, JointReading
from opaque_ros.arm.errors import ControllerLost, Stopped
from opaque_ros.arm.planning.planner import Planner
from opaque_ros.arm.route import Segment
from opaque_ros.arm.time_scaling import from_positions, remainder
from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig

_FINGERS_AT_REST = 0.004
"""Metres of width a second."""
FINGERS_STUCK = "the gripper did not finish its move; is its driver running?"
_NOT_FOLLOWING = "the joints did not go where they were sent; is the controller running?"
_OFF_PATH = 0.3
_HEADWAY = 1e-3
"""Radians.

A motion is waited for as long as it gains this much in `_LATE` seconds, at whatever speed scaling.
"""
_LATE = 3.0
_AT_END = 2e-5
"""Radians within which a controller's set-point has reached the end of a motion."""
_STANDING = 1e-6
"""Radians within which a set-point has not moved."""
_STALL = 0.25
"""Seconds for which a set-point may stand in the middle of a motion, on the hardware's clock and on
the wall's.
"""
_FRUITLESS_STARTS = 5
_PLANS_KEPT = 32


class Arm(abc.ABC):
    """An `Arm`, but for how its motions are sent.

    Besides stopping it can hesitate: it brakes as for a stop, and on `proceed` sets out gently to
    finish the same path.
    """

    def __init__(self, rig: Rig, hardware: Hardware, planner: Planner) -> None:
        self.planner = planner
        self._model, self._gripper = rig.arm, rig.arm.gripper
        self._hardware = hardware
        self._stopped = False
        self._may_start_until = math.inf
        self._hesitated = False
        """Whether it has hesitated since it last set out."""
        self._moving = False
        """Whether a motion was sent, and has neither ended nor been braked."""
        self._led = 0.0
        """Radians that the set-point had got from the latest motion's start, when it was last
        watched.
        """
        self._stood = 0.0
        """Seconds for which it had then stood, short of the motion's end."""
        self._lock = threading.Lock()
        self._planned: dict[tuple[str, bytes], list[Trajectory]] = {}

    @property
    def stalled(self) -> bool:
        """Whether the controller has paused a motion, as a speed scaling of 0 does.

        It could go on at any moment.
        """
        return self._moving and self._stood > _STALL

    def tool_pose(self) -> Pose:
        return self.planner.kinematics.tool_pose(
            self.planner.start_angles(self._at_rest().positions)
        )

    def finger_width(self) -> float:
        return self._gripper.width(
            self._wait(self._fingers_still, "the fingers do not come to rest").finger
        )

    def plan(self, segments: Sequence[Segment]) -> list[Trajectory]:
        return self.planner.plan(segments, self._at_rest().positions)

    def plan_motions(
        self, runs: Sequence[Sequence[Segment]], *, from_home: bool = False
    ) -> list[Trajectory]:
        """A blended motion for each run of legs, from where the arm is.

        Recent plans are kept, and used again.
        """
        start = self.planner.start_angles(None if from_home else self._at_rest().positions)
        key = (repr(runs), start.tobytes())
        if key not in self._planned:
            self._planned = dict(list(self._planned.items())[-_PLANS_KEPT:])
            self._planned[key] = self.planner.plan_motions(runs, start)
        return self._planned[key]

    def execute(self, plan: Trajectory) -> None:
        self._wait_out_hesitation()
        rest, fruitless = remainder(plan, 0.0) if self._hesitated else plan, 0
        while not self._follow(rest):
            self._wait_out_hesitation()
            progress, miss = plan.locate(self._at_rest().positions)
            if miss > 2 * self._model.tolerance:
                raise ControllerLost("the arm came to rest off its planned path; was it moved?")
            before, rest = rest, remainder(plan, progress)
            gained = _apart(before.positions[0], rest.positions[0]) > _HEADWAY
            # On a busy machine a start may be braked before it has led anywhere, which says nothing
            # of the joints.
            fruitless = 0 if gained else fruitless + (self._led > self._model.tolerance)
            if fruitless == _FRUITLESS_STARTS:
                raise ControllerLost(_NOT_FOLLOWING)

    @abc.abstractmethod
    def grasp(self, width: float) -> None: ...

    @abc.abstractmethod
    def release(self) -> None: ...

    def stop(self) -> None:
        with self._lock:
            self._stopped, self._moving = True, False
            self._hardware.brake()

    def rearm(self) -> None:
        self._stopped = self._hesitated = False

    def hesitate(self) -> None:
        """Brake, and start nothing until `proceed`. It may be called from any thread."""
        with self._lock:
            self._may_start_until, self._hesitated = -math.inf, True
            if self._moving:
                self._moving = False
                self._hardware.brake()

    def proceed(self, seconds: float = math.inf) -> None:
        """Let motions start for this long.

        A process that was frozen for longer starts none until it is told again.
        """
        self._may_start_until = time.monotonic() + seconds

    @property
    def _hesitating(self) -> bool:
        return time.monotonic() > self._may_start_until

    def _start(self, motion: Trajectory) -> Callable[[], bool]:
        """Send a motion, and return a test of whether its controller is done with it."""
        self._hardware.send(motion)
        return lambda: True

    @contextmanager
    def _sending(self) -> Iterator[None]:
        """Under the same lock as `stop`, so that no motion can follow the brake."""
        while True:
            self._wait_out_hesitation()
            with self._lock:
                self._refuse_if_stopped()
                if not self._hesitating:
                    yield
                    return

    def _wait_out_hesitation(self) -> None:
        while self._hesitating:
            self._refuse_if_stopped()
            self._hardware.read()

    def _follow(self, plan: Trajectory) -> bool:
        """Send `plan`, and say whether it was followed to its end or cut short by a hesitation."""
        start = self._hardware.read()
        # A controller would go to the plan's start along a way that nothing has checked.
        if _apart(start.positions, plan.positions[0]) > 2 * self._model.tolerance:
            raise ControllerLost("the arm is not where its plan starts; was it moved?")
        motion = from_positions(plan, start.positions)
        with self._lock:  # As `stop` is, so that no motion can follow the brake.
            self._refuse_if_stopped()
            self._led = self._stood = 0.0
            if self._hesitating:
                return False
            ended = self._start(motion)
            self._moving, self._hesitated = True, False
        moved_at = start.stamp, time.monotonic()

        def over(joints: JointReading) -> bool:
            nonlocal moved_at
            if not self._moving:
                return True
            if joints.reference is not None:
                led = _apart(joints.reference, start.positions)
                if (
                    abs(led - self._led) > _STANDING
                    or _apart(joints.reference, plan.positions[-1]) < _AT_END
                ):
                    self._led, moved_at = led, (joints.stamp, time.monotonic())
                self._stood = min(joints.stamp - moved_at[0], time.monotonic() - moved_at[1])
            if np.abs(plan.positions - joints.positions).max(axis=1).min() > _OFF_PATH:
                raise ControllerLost("the arm left its planned path")
            return ended() and self._arrived(joints, plan, start.stamp + plan.duration)

        self._wait(over, _NOT_FOLLOWING, patient=True)
        with self._lock:
            self._refuse_if_stopped()
            followed, self._moving = self._moving, False
        return followed

    def _arrived(self, joints: JointReading, plan: Trajectory, due: float) -> bool:
        """Slow joints near the goal prove nothing under speed scaling, so the controller's
        set-point decides.
        """
        goal = plan.positions[-1]
        played = (
            joints.stamp >= due
            if joints.reference is None
            else _apart(joints.reference, goal) < _AT_END
        )
        return (
            played and _apart(joints.positions, goal) < self._model.tolerance and _resting(joints)
        )

    def _fingers_still(self, joints: JointReading) -> bool:
        return (
            abs(self._gripper.width(joints.finger_velocity) - self._gripper.width(0))
            < _FINGERS_AT_REST
        )

    def _at_rest(self) -> JointReading:
        return self._wait(_resting, "the arm does not come to rest")

    def _wait(
        self,
        done: Callable[[JointReading], bool],
        failure: str,
        expected: float = 0.0,
        patient: bool = False,
    ) -> JointReading:
        """Give up when late by the hardware's clock and by the wall's: messages take real time in a
        fast simulation.

        A `patient` wait lasts while the joints make headway, since a pendant's speed slider can
        slow a controller.
        """
        joints = passed = self._hardware.read()
        due, in_time = joints.stamp + expected, time.monotonic()
        while True:
            self._refuse_if_stopped()
            if done(joints):
                return joints
            gained = patient and _apart(joints.positions, passed.positions) > _HEADWAY
            if joints.stamp <= due or gained or self._hesitating:
                due, in_time, passed = max(due, joints.stamp), time.monotonic(), joints
            if min(joints.stamp - due, time.monotonic() - in_time) > _LATE:
                raise ControllerLost(failure)
            joints = self._hardware.read()

    def _refuse_if_stopped(self) -> None:
        if self._stopped:
            raise Stopped("the arm was stopped")


def _apart(one: Floats, other: Floats) -> float:
    return float(np.abs(one - other).max())


def _resting(joints: JointReading) -> bool:
    return bool(np.abs(joints.velocities).max() < AT_REST)
