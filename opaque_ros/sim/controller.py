"""A simulated joint_trajectory_controller, and the imperfect joints that it drives.

The controller copies ros2_control's behaviour, including its awkward parts, so that what passes
here passes there. The conformance tests run against both.
"""

from dataclasses import replace

import numpy as np

from opaque_ros.arm.trajectory import Floats, Trajectory, joint_distance
from opaque_ros.errors import InputError

# The tolerances in radians and seconds, which real controllers over the simulator get too.
PATH_TOLERANCE = 0.5
GOAL_TIME_TOLERANCE = 3.0

_SERVO_LAG = 0.015
"""Seconds by which the joints trail their set-point."""
_SERVO_DEADBAND = 3e-4
"""Radians of error that friction leaves."""


class TrajectoryController:
    """Turns trajectories into set-points. A new trajectory replaces the running one.

    Attributes:
        active: while False, it rejects every trajectory.
        ended: whether the latest trajectory is over.
        failure: the tolerance that it violated, or "".
    """

    def __init__(
        self, joints: tuple[str, ...], positions: Floats, goal_tolerance: float = 0.01
    ) -> None:
        self.joints = joints
        self._goal_tolerance = goal_tolerance
        self.active = True
        self.ended = True
        self.failure = ""
        self._measured: tuple[Floats, Floats] | None = None
        self._trajectory = Trajectory.to_rest(joints, positions, 0.0)
        self._scaling = 1.0
        self._progress = 0.0
        """The time on the trajectory that had been reached at `_progress_time`."""
        self._progress_time = 0.0

    @property
    def end(self) -> float:
        """The time at which the latest trajectory finishes."""
        return self._progress_time + (self._trajectory.duration - self._progress) / self._scaling

    def check(self, trajectory: Trajectory, now: float = 0.0) -> None:
        """Raise `InputError` for a trajectory that the real controller rejects."""
        if not self.active:
            raise InputError("the controller is not active")
        if sorted(trajectory.joints) != sorted(self.joints):
            given, expected = ", ".join(trajectory.joints), ", ".join(self.joints)
            raise InputError(f"a trajectory for {given} does not match {expected}")
        if np.abs(trajectory.velocities[-1]).max() > np.finfo(np.float32).eps:
            raise InputError("a trajectory must end at rest")
        if trajectory.stamp and trajectory.stamp + trajectory.duration < now:
            raise InputError("the trajectory ends in the past")

    def follow(self, trajectory: Trajectory, now: float) -> None:
        """Check `trajectory`, and start it from the measured state.

        If its first point is already due, the set-point jumps there.
        """
        self.check(trajectory, now)
        order = [trajectory.joints.index(joint) for joint in self.joints]
        times = trajectory.times
        positions, velocities = trajectory.positions[:, order], trajectory.velocities[:, order]
        progress = now - trajectory.stamp if trajectory.stamp else 0.0
        if progress < times[0]:
            position, velocity = self._measured or self.set_point(now)
            times = np.r_[progress, times]
            positions = np.vstack([position, positions])
            velocities = np.vstack([velocity, velocities])
        self._trajectory = replace(
            trajectory, joints=self.joints, times=times, positions=positions, velocities=velocities
        )
        self._progress, self._progress_time = progress, now
        self.ended, self.failure = False, ""
        if self._measured:
            self.measure(*self._measured, now)

    def hold(self, now: float) -> None:
        """Stay at the last measurement, as after a cancel. In mid-motion that is a step back."""
        positions, _ = self._measured or self.set_point(now)
        self._trajectory = Trajectory.to_rest(self.joints, positions, 0.0)
        self._progress, self._progress_time = 0.0, now
        self.ended = True

    def scale(self, fraction: float, now: float) -> None:
        """Play trajectories at this fraction of their speed, as a pendant's slider does."""
        if not 0 < fraction <= 1:
            raise InputError(f"speed scaling must be above 0 and at most 1, not {fraction:g}")
        self._progress, self._progress_time = self._progress_at(now), now
        self._scaling = fraction

    def measure(self, positions: Floats, velocities: Floats, now: float) -> None:
        """Take the joints' state. The trajectory ends if they have arrived or are too far off."""
        self._measured = positions, velocities
        if self.ended:
            return
        reference, _ = self.set_point(now)
        error = joint_distance(reference, positions)
        overdue = self._progress_at(now) - self._trajectory.duration
        if overdue < 0 and error > PATH_TOLERANCE:
            self.failure = "path tolerance violated"
        elif overdue > GOAL_TIME_TOLERANCE:
            self.failure = "goal tolerance violated"
        if self.failure:
            self.hold(now)
        elif overdue >= 0 and error <= self._goal_tolerance:
            self.ended = True

    def set_point(self, now: float) -> tuple[Floats, Floats]:
        """The positions and velocities that the joints should have at `now`."""
        progress = self._progress_at(now)
        if progress > self._trajectory.duration:  # The usual case, which needs no spline.
            return self._trajectory.positions[-1].copy(), np.zeros(len(self.joints))
        positions, velocities = self._trajectory.at(np.array([progress]))
        return positions[0], self._scaling * velocities[0]

    def _progress_at(self, now: float) -> float:
        return self._progress + self._scaling * (now - self._progress_time)


class Servo:
    """Joints that lag their set-point and stop a little short, as a real arm's do.

    A world's own servos follow this one's output almost exactly.
    """

    def __init__(self, positions: Floats, now: float) -> None:
        self._positions, self._time = positions, now

    def track(self, set_point: Floats, now: float) -> tuple[Floats, Floats]:
        """The positions and velocities that the joints have reached at `now`."""
        elapsed, self._time = now - self._time, now
        error = set_point - self._positions
        beyond_deadband = np.sign(error) * np.maximum(np.abs(error) - _SERVO_DEADBAND, 0)
        velocities = beyond_deadband / (_SERVO_LAG + elapsed)
        self._positions = self._positions + velocities * elapsed
        return self._positions, velocities
