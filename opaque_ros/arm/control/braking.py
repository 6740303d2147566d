"""The software stop: halts the arm, and monitors it until it is at rest.

It sends the controller one of three trajectories:

- A *brake* is the running motion itself, slowed to rest from the set-point that the controller last
  reported. It carries that report's timestamp, so the controller splices it in at the right point.
  It starts to slow only after the time that it needs to arrive. If it arrived after that, it would
  pull the set-point back.
- A *hold* keeps the controller at its own measurement. It is abrupt, and is used only when the
  arm's path is unknown.
- A *release* moves the set-point to joints that are being held back, so that the arm presses on
  nothing.

The constants and the order of operations were measured on ros2_control's controllers. After any
change, run benchmarks/stops.py again. docs/reference/stopping.md describes the whole stop.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from opaque_ros.arm.control.controller_state import SPEED_BASELINE, ControllerReport, ReportHistory
from opaque_ros.arm.time_scaling import decelerate
from opaque_ros.arm.trajectory import Floats, Trajectory, joint_distance
from opaque_ros.rig.arm_file import ArmModel

ON_PATH = 1e-3
"""Radians within which a set-point lies on a trajectory."""
_BLOCKED_GAP = 0.15
"""Radians behind a moving set-point at which a held joint is released at once, with no brake."""
_FULL_RATE = 0.98
"""The estimated fraction of its planned speed above which a motion is taken to be unscaled."""
_HOLD_DURATION = 1e8
"""Seconds (three years), so that a hold never gets anywhere."""
_RELEASE_DURATION = 0.05
"""Seconds in which a release takes the torque away."""
_MAX_ATTEMPTS = 3
"""How often a brake is computed, if this process is delayed each time."""
_MAX_REPORT_AGE = 0.5
"""Seconds after which the controller's latest report is too old to brake from."""
_MAX_OVERRUN = 0.06
"""Seconds after a brake's end. If the set-point still moves then, the brake was rejected."""
_WATCH_DURATION = 1.5
"""Seconds for which a stop is monitored, while the controller reports."""


class ControllerLink(Protocol):
    """A non-blocking connection to the controller, and to the other process that can stop it."""

    @property
    def latency(self) -> float:
        """Real seconds to allow for computing a trajectory and delivering it to the controller."""

    @property
    def pace(self) -> float:
        """The controller's seconds per real second. It is above 1 only in a fast simulation."""

    def take_reports(self) -> list[ControllerReport]:
        """The controller's reports since the last call, oldest first."""

    def take_announcements(self) -> list[Trajectory]:
        """What the other process has sent to the controller since the last call, oldest first."""

    def announce(self, trajectory: Trajectory) -> None:
        """Tell the other process what this one sends to the controller."""

    def send(self, trajectory: Trajectory) -> None:
        """Publish a trajectory on the controller's topic."""

    def cancel_goals(self) -> None:
        """Cancel every goal of the controller's action."""


class Brake:
    """Stops one arm. The arm node and the trial node each have one, so that either can.

    Any thread may call any method, and none waits for a message.
    """

    def __init__(
        self, arm: ArmModel, link: ControllerLink, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._arm, self._link, self._clock = arm, link, clock
        self._reports = ReportHistory(arm.servos.encoder_step)
        self._motion: Trajectory | None = None
        self._motion_sent_at = -np.inf
        self._stop: Trajectory | None = None
        """The brake, hold or release that followed `_motion`."""
        self._watch_until = -np.inf
        self._released = False
        self._braked_by_other = False
        self._lock = threading.RLock()

    def expect(self, motion: Trajectory) -> None:
        """Call this just before `motion` is sent to the controller. A stop then brakes along it."""
        with self._lock:
            self._receive()
            self._record(motion)
            self._link.announce(motion)

    def apply(self) -> None:
        """Stop the arm. A stop that is under way is left alone: a second brake would jerk."""
        with self._lock:
            self._receive()
            if not self._watching:
                self._start_watching()
            self._update_stop()

    def apply_again(self) -> None:
        """Stop a motion that reached the controller only after the brake that was meant for it."""
        with self._lock:
            self._stop, self._motion_sent_at = None, self._clock()
            self.apply()

    def watch(self) -> bool:
        """Follow up on any stop that is under way. Call this often.

        Returns whether the other process has braked since the last call.
        """
        with self._lock:
            self._receive()
            if self._watching:
                self._update_stop()
            braked_by_other, self._braked_by_other = self._braked_by_other, False
            return braked_by_other

    def latest_report(self) -> ControllerReport | None:
        with self._lock:
            self._receive()
            return self._reports.latest

    def report_age(self) -> float:
        """Real seconds since the controller made its latest report."""
        report = self.latest_report()
        return self._clock() - report.made if report else np.inf

    @property
    def answering(self) -> bool:
        """Whether the controller's latest report is recent enough to brake from."""
        return self.report_age() < _MAX_REPORT_AGE

    @property
    def still(self) -> bool:
        """Whether the controller reports the arm at rest, and no motion is about to start."""
        with self._lock:
            return self.answering and self._reports.at_rest() and not self._awaiting_start()

    @property
    def busy(self) -> bool:
        """Whether a stop is under way."""
        return self._watching and not self.still

    @property
    def _watching(self) -> bool:
        return self._clock() < self._watch_until

    def _start_watching(self) -> None:
        self._watch_until = self._clock() + _WATCH_DURATION
        self._released = False

    def _update_stop(self) -> None:
        """Send whatever the stop needs now, which is usually nothing."""
        if not self.answering:
            self._start_watching()  # The stop's effect will show only when reports come again.
            if not (self._stop and self._stop.linear):
                self._send_hold()
        elif self._needs_release():
            self._send_release()
        elif not (self._awaiting_start() or self._is_stopping()):
            self._send_brake()

    def _needs_release(self) -> bool:
        """Whether the joints are driven against something."""
        if self._released:  # With more than one release in a stop, a compliant arm would creep.
            return False
        if not self._reports.set_point_stationary():
            return self._reports.held_back(_BLOCKED_GAP)
        # Under an effort interface a hold keeps the last torque, however small the joints' error.
        holding = self._stop is not None and _is_hold(self._stop)
        return self._reports.held_back(0.0 if holding else self._arm.tolerance)

    def _awaiting_start(self) -> bool:
        """Whether the motion is about to begin or just has, so that a brake cannot yet join it."""
        if self._motion is None or self._stop:
            return False
        if self._clock() > self._motion_sent_at + 2 * (self._link.latency + SPEED_BASELINE):
            return False
        pair = self._reports.pair()
        if pair is None:
            return True
        earlier, _ = pair
        return joint_distance(earlier.reference, self._motion.positions[0]) < ON_PATH

    def _is_stopping(self) -> bool:
        """Whether the set-point has stopped for good, or what was sent may still stop it."""
        pair = self._reports.pair()
        if pair is None:
            return True
        _, latest = pair
        stop, motion = self._stop, self._motion
        if stop is None:
            # Under a speed scaling of 0 the set-point is stationary in mid-motion, and would go on.
            at_end = (
                motion is None or joint_distance(latest.reference, motion.positions[-1]) < ON_PATH
            )
            return at_end and self._reports.set_point_stationary()
        if stop.linear or latest.stamp <= _end_time(stop) + _MAX_OVERRUN:
            return True
        if self._reports.set_point_stationary():
            return True
        _, error = stop.locate(latest.reference)
        return error <= ON_PATH

    def _send_brake(self) -> None:
        """Brake along the motion, or hold if the set-point is not on it.

        The controller rejects a brake that has ended by the time it arrives, so the next one allows
        twice the latency. If this process is delayed while it computes a brake, that brake would be
        late, so it is computed again.
        """
        rejected = self._stop
        allowance = self._link.latency * (2 if rejected else 1)
        for _ in range(_MAX_ATTEMPTS):
            began, pair = self._clock(), self._reports.pair()
            if self._motion is None or pair is None:
                brake = None
                break
            earlier, latest = pair
            lead = self._link.pace * (began - latest.made + allowance)
            brake = brake_trajectory(self._arm, self._motion, earlier, latest, lead)
            self._receive()
            if self._stop is not rejected:  # The other process was quicker.
                return
            elapsed = self._clock() - began
            if elapsed < allowance / 2:
                break
            allowance += elapsed
        if brake:
            self._send(brake)
        else:
            self._send_hold()

    def _send_hold(self) -> None:
        latest = self._reports.latest
        self._send(hold_trajectory(self._arm, near=latest.reference if latest else None))
        self._link.cancel_goals()

    def _send_release(self) -> None:
        latest = self._reports.latest
        assert latest
        release = Trajectory.to_rest(self._arm.joints, latest.measured, _RELEASE_DURATION)
        self._send(replace(release, linear=True))

    def _send(self, stop: Trajectory) -> None:
        self._link.send(stop)
        self._link.announce(stop)
        self._record(stop)

    def _receive(self) -> None:
        for report in self._link.take_reports():
            self._reports.add(report)
        for trajectory in self._link.take_announcements():
            self._record(trajectory)
            self._braked_by_other = is_stop(trajectory)

    def _record(self, trajectory: Trajectory) -> None:
        """Keep track of what the controller was last sent, by either process."""
        if not is_stop(trajectory):
            self._motion, self._motion_sent_at = trajectory, self._clock()
            self._stop, self._watch_until = None, -np.inf
            return
        self._start_watching()
        self._released = trajectory.linear and not _is_hold(trajectory)
        # Of two brakes sent at the same moment the controller may run either: wait for the longer.
        if not (self._stop and _is_shorter_brake(trajectory, self._stop)):
            self._stop = trajectory


def brake_trajectory(
    arm: ArmModel,
    motion: Trajectory,
    earlier: ControllerReport,
    latest: ControllerReport,
    lead: float,
) -> Trajectory | None:
    """A brake that starts to slow `lead` seconds after `latest`. None if that is off `motion`."""
    progress, error = motion.locate(latest.reference)
    if error > ON_PATH:
        return None
    # A pendant's speed slider plays a motion at a fraction of its planned speed.
    earlier_progress, _ = motion.locate(earlier.reference)
    rate = max(0.0, (progress - earlier_progress) / (latest.stamp - earlier.stamp))
    if rate > _FULL_RATE:
        rate = 1.0
    # The controller's output runs one cycle ahead of its set-point, at the trajectory's own speed.
    # The brake's speed is only `rate` of that, so it starts further on, to keep the output smooth.
    output_progress, _ = motion.locate(latest.output)
    cycle = max(0.0, output_progress - progress)
    brake = decelerate(motion, progress + (1 - rate) * cycle, rate, lead, arm.acceleration_limits())
    return replace(brake, stamp=latest.stamp)


def hold_trajectory(arm: ArmModel, near: Floats | None = None) -> Trajectory:
    """Keep the joints wherever the controller measures them, without knowing where that is.

    Jazzy's joint_trajectory_controller rejects an empty trajectory, and a cancel ends only a goal.
    But it starts every trajectory from its own measurement, and this one would take years to get
    anywhere.

    Args:
        near: the last known set-point. The controller moves a continuous joint's start by whole
            turns to within π of the hold's point, so that point must be in the joint's own turn.
    """
    point = np.array(arm.posture) if near is None else near
    hold = Trajectory.to_rest(arm.joints, point, _HOLD_DURATION)
    return replace(hold, linear=True)


def is_stop(trajectory: Trajectory) -> bool:
    """Whether this is a brake (which alone has a stamp), or a hold or release (alone linear)."""
    return bool(trajectory.stamp) or trajectory.linear


def _is_hold(stop: Trajectory) -> bool:
    return stop.duration >= _HOLD_DURATION


def _is_shorter_brake(stop: Trajectory, other: Trajectory) -> bool:
    """Whether both are brakes, and `stop` ends first."""
    return bool(stop.stamp and other.stamp) and _end_time(stop) < _end_time(other)


def _end_time(brake: Trajectory) -> float:
    return brake.stamp + brake.duration
