"""Stops the arm, and sees the stop through. There are three trajectories for that.

A *brake* is the commanded motion itself, slowed to rest from where the controller says that its
set-point is. It carries that report's timestamp, so the controller splices it in at the right
place. It begins to slow only once it has had the time to get there: a brake that arrives after that
would pull the set-point back.

A *hold* leaves the controller at its own measurement. It is abrupt, and is for when the path is not
known.

A *release* moves the set-point to joints that something holds back, so that the arm presses on
nothing.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from opaque_ros.arm.control.controller_state import SPEED_BASELINE, ControllerReport, ReportHistory
from opaque_ros.arm.time_scaling import slowing
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.rig.arm_file import ArmModel

ON_PATH = 1e-3
"""Radians within which a set-point lies on a trajectory."""
DEFAULT_BRAKING_LIMIT = 5.0
"""Radians a second squared, for a joint whose arm file states no limit."""
_BLOCKED = 0.15
"""Radians behind a moving set-point at which a joint that gains nothing is released at once,
without a brake.
"""
_FULL_RATE = 0.98
"""The share of its planned speed from which a motion is not scaled.

The rest is the error of the estimate.
"""
_HOLD_TIME = 1e8
"""Seconds, three years, in which a hold would get anywhere."""
_RELEASE_TIME = 0.05
"""Seconds in which a release takes the torque away."""
_ATTEMPTS = 3
_TOO_OLD = 0.5
"""Seconds after which the controller's last report is no ground for a brake."""
_OVERRUN = 0.06
"""Seconds after its brake's end at which a set-point that still moves has not taken it."""
_WATCHED = 1.5
"""Seconds for which a stop is watched, while the controller answers."""


class ControllerLink(Protocol):
    """The way to the controller, and to the other process that can stop it. No method waits."""

    @property
    def latency(self) -> float:
        """Real seconds to allow for a trajectory to be worked out and reach the controller."""

    @property
    def pace(self) -> float:
        """The controller's seconds in a real one. It is above 1 only in a fast simulation."""

    def take_reports(self) -> list[ControllerReport]:
        """The controller's reports since the last call, oldest first."""

    def take_announcements(self) -> list[Trajectory]:
        """What the other process has given the controller since the last call, oldest first."""

    def announce(self, trajectory: Trajectory) -> None:
        """Tell the other process what this one gives the controller."""

    def send(self, trajectory: Trajectory) -> None: ...

    def cancel_goals(self) -> None: ...


class Brake:
    """The arm node and the trial node each have one.

    Any thread may call any method, and none waits for a message.
    """

    def __init__(
        self, arm: ArmModel, link: ControllerLink, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._arm, self._link, self._clock = arm, link, clock
        self._reports = ReportHistory()
        self._motion: Trajectory | None = None
        self._motion_sent = -np.inf
        self._stop: Trajectory | None = None
        """The brake, hold or release that followed `_motion`."""
        self._watched_until = -np.inf
        self._released = self._braked_by_other = False
        self._lock = threading.RLock()

    def expect(self, motion: Trajectory) -> None:
        """Call this just before the controller is given `motion`. A stop then brakes along it."""
        with self._lock:
            self._catch_up()
            self._note(motion)
            self._link.announce(motion)

    def apply(self) -> None:
        """Stop the arm.

        A stop that is under way is left alone: a second brake on top of a first would jerk.
        """
        with self._lock:
            self._catch_up()
            if not self._watching:
                self._begin_watching()
            self._pursue()

    def apply_again(self) -> None:
        """Stop a motion that reached the controller only after the brake that was meant for it."""
        with self._lock:
            self._stop, self._motion_sent = None, self._clock()
            self.apply()

    def watch(self) -> bool:
        """See a stop through.

        Call it often. It returns whether the other process has braked since the last call.
        """
        with self._lock:
            self._catch_up()
            if self._watching:
                self._pursue()
            braked_by_other, self._braked_by_other = self._braked_by_other, False
            return braked_by_other

    def latest_report(self) -> ControllerReport | None:
        with self._lock:
            self._catch_up()
            return self._reports.latest

    def report_age(self) -> float:
        """Real seconds since the controller made its latest report."""
        report = self.latest_report()
        return self._clock() - report.made if report else np.inf

    @property
    def answering(self) -> bool:
        return self.report_age() < _TOO_OLD

    @property
    def still(self) -> bool:
        """Whether the controller says that the arm is at rest, and no motion is on its way
        there.
        """
        with self._lock:
            return self.answering and self._reports.at_rest() and not self._awaiting_start()

    @property
    def busy(self) -> bool:
        """Whether a stop has yet to be seen through."""
        return self._watching and not self.still

    @property
    def _watching(self) -> bool:
        return self._clock() < self._watched_until

    def _begin_watching(self) -> None:
        self._watched_until, self._released = self._clock() + _WATCHED, False

    def _pursue(self) -> None:
        """Send whatever the stop needs now, which is usually nothing."""
        if not self.answering:
            self._begin_watching()  # What the controller makes of the stop shows only once it answers.
            if not (self._stop and self._stop.linear):
                self._hold()
        elif self._pressing():
            self._release()
        elif not (self._awaiting_start() or self._stopping()):
            self._brake()

    def _pressing(self) -> bool:
        """Whether the joints are driven against something.

        A stop has one release, or a loose arm would creep.
        """
        if self._released:
            return False
        if not self._reports.standing():
            return self._reports.held_back(_BLOCKED)
        # Under an effort interface a hold keeps the last torque, however near its set-point the
        # joints are.
        return self._reports.held_back(
            0.0 if self._stop and _is_hold(self._stop) else self._arm.tolerance
        )

    def _awaiting_start(self) -> bool:
        """Whether the motion may be about to begin, or has only just.

        A brake could not tell where to join it.
        """
        if self._motion is None or self._stop:
            return False
        if self._clock() > self._motion_sent + 2 * (self._link.latency + SPEED_BASELINE):
            return False
        pair = self._reports.pair()
        return pair is None or bool(
            np.abs(pair[0].reference - self._motion.positions[0]).max() < ON_PATH
        )

    def _stopping(self) -> bool:
        """Whether the set-point has stopped for good, or may yet be stopping by what was sent."""
        if (pair := self._reports.pair()) is None:
            return True
        latest, stop, motion = pair[1], self._stop, self._motion
        if stop is None:
            # Under a speed scaling of 0 it stands in mid-motion, and would go on.
            ended = motion is None or bool(
                np.abs(latest.reference - motion.positions[-1]).max() < ON_PATH
            )
            return ended and self._reports.standing()
        if stop.linear or latest.stamp <= _end_of(stop) + _OVERRUN:
            return True
        return self._reports.standing() or stop.locate(latest.reference)[1] <= ON_PATH

    def _brake(self) -> None:
        """Brake along the motion, or hold where the set-point is not on it.

        The controller rejects a brake that has ended by the time it arrives. The next one then
        allows more time. One that this process was held up over would be late, so it is worked out
        again.
        """
        rejected = self._stop
        allowance = self._link.latency * (2 if rejected else 1)
        for _ in range(_ATTEMPTS):
            began, pair = self._clock(), self._reports.pair()
            if self._motion is None or pair is None:
                brake = None
                break
            lead = self._link.pace * (began - pair[1].made + allowance)
            brake = smooth_stop(self._arm, self._motion, *pair, lead)
            self._catch_up()
            if self._stop is not rejected:  # The other process was quicker.
                return
            if (spent := self._clock() - began) < allowance / 2:
                break
            allowance += spent
        if brake:
            self._send(brake)
        else:
            self._hold()

    def _hold(self) -> None:
        self._send(hold_trajectory(self._arm))
        self._link.cancel_goals()

    def _release(self) -> None:
        assert self._reports.latest
        release = Trajectory.to_rest(self._arm.joints, self._reports.latest.measured, _RELEASE_TIME)
        self._send(replace(release, linear=True))

    def _send(self, stop: Trajectory) -> None:
        self._link.send(stop)
        self._link.announce(stop)
        self._note(stop)

    def _catch_up(self) -> None:
        for report in self._link.take_reports():
            self._reports.add(report)
        for trajectory in self._link.take_announcements():
            self._note(trajectory)
            self._braked_by_other = is_stop(trajectory)

    def _note(self, trajectory: Trajectory) -> None:
        """Keep track of what the controller was last given, by either process."""
        if not is_stop(trajectory):
            self._motion, self._motion_sent = trajectory, self._clock()
            self._stop, self._watched_until = None, -np.inf
            return
        self._begin_watching()
        self._released = trajectory.linear and not _is_hold(trajectory)
        # Of two brakes that were sent at the same moment the controller may have either, so wait
        # for the longer.
        if not (
            self._stop
            and self._stop.stamp
            and trajectory.stamp
            and _end_of(trajectory) < _end_of(self._stop)
        ):
            self._stop = trajectory


def smooth_stop(
    arm: ArmModel,
    motion: Trajectory,
    earlier: ControllerReport,
    latest: ControllerReport,
    lead: float,
) -> Trajectory | None:
    """A brake that takes hold `lead` seconds after the `latest` report, or None if the set-point is
    off `motion`.
    """
    progress, miss = motion.locate(latest.reference)
    if miss > ON_PATH:
        return None
    # A pendant's speed slider plays a motion at a share of its planned speed.
    before = motion.locate(earlier.reference)[0]
    rate = max(0.0, (progress - before) / (latest.stamp - earlier.stamp))
    if rate > _FULL_RATE:
        rate = 1.0
    # The output runs one cycle ahead of the set-point, at the trajectory's own speed. The brake's
    # is `rate` times less.
    cycle = max(0.0, motion.locate(latest.output)[0] - progress)
    limits = np.array([arm.braking.get(joint, DEFAULT_BRAKING_LIMIT) for joint in arm.joints])
    return replace(
        slowing(motion, progress + (1 - rate) * cycle, rate, lead, limits), stamp=latest.stamp
    )


def hold_trajectory(arm: ArmModel) -> Trajectory:
    """Stay wherever the controller measures the joints to be, whatever is known here of that.

    Jazzy's joint_trajectory_controller rejects an empty trajectory, and a cancel ends only a goal.
    But it starts every trajectory from its own measurement, and this one would take years to get
    anywhere.
    """
    return replace(Trajectory.to_rest(arm.joints, np.array(arm.posture), _HOLD_TIME), linear=True)


def is_stop(trajectory: Trajectory) -> bool:
    """Only a brake has a timestamp, and only a hold or a release is linear."""
    return bool(trajectory.stamp) or trajectory.linear


def _is_hold(stop: Trajectory) -> bool:
    return stop.duration >= _HOLD_TIME


def _end_of(brake: Trajectory) -> float:
    return brake.stamp + brake.duration
